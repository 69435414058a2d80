"""A platform that serves both vendors' APIs from SQLite. Given a model, it runs agents too."""
