"""The commands that start runs on the embedded platform, and answer them."""
