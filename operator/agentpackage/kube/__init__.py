"""Kubernetes, for the operator and the command line alike."""
