"""A platform that serves both vendors' APIs from SQLite. It runs no agents."""
