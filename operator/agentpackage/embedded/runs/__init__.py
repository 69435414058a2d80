"""The ways in to the runtime, which is imported only once the tenant file names a model."""
