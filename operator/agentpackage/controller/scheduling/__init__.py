"""When each resource is reconciled, and by which worker."""
