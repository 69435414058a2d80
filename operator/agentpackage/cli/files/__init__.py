"""The commands that read agents from files."""
