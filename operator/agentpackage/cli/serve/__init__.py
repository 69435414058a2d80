"""The commands that run the operator and the embedded platform."""
