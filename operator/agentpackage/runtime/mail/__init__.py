"""Mail: `intake` starts a run for each new message, and `tools` are how an agent answers."""
