"""Kindgi's agent definition and registry API."""
