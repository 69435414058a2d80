"""`make bench`. The figures, and how to read them, are in docs/performance.md."""
