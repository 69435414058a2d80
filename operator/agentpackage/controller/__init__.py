"""The operator. Start with `reconcile.py`."""
