"""The operator. Start with `handlers.py`."""
