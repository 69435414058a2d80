"""The commands that work on resources in a cluster."""
