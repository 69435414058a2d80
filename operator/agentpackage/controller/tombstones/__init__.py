"""What is remembered of an agent once its resource is gone: whose it is, and whether it runs."""
