"""A Kubernetes operator that keeps hosted AI agents equal to what Git declares."""

__version__ = "0.3.0"
