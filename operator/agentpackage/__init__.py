"""A Kubernetes operator that keeps hosted AI agents equal to what Git declares."""

from agentpackage import moved

__version__ = "0.2.0"

moved.install()
