"""What the operator holds for each AgentPlatform: sessions, keys, rate budgets and health."""
