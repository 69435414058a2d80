"""The `agentpkg` command."""
