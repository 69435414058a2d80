"""What the demo, the tests and the benchmarks share: a real control plane, with no Docker."""
