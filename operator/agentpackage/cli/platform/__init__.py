"""The commands that reach a platform with a URL and a key."""
