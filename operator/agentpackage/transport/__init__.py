"""HTTP for every platform client."""
