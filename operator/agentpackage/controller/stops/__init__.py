"""AgentStops: which agents each one holds, and what its status says."""
