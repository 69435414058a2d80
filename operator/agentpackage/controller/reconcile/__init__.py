"""One resource, from its spec to its status. Start with `reconciler.py`."""

from agentpackage import moved

__getattr__ = moved.forwarding(__name__)
