"""Kindgi's routes."""
