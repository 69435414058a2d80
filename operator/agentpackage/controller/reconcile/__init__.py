"""One resource, from its spec to its status. Start with `reconciler.py`."""
