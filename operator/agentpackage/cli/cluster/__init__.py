"""The commands that work on resources in a cluster."""

from agentpackage import moved

__getattr__ = moved.forwarding(__name__)
