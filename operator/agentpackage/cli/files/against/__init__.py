"""`agentpkg plan --against`: another checkout stands in for the platform.

It fails closed. What cannot be compared is an error, and what cannot be known counts as widening.
"""
