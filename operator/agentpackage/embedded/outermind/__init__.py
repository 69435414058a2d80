"""Outermind's routes."""
