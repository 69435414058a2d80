"""`agentpkg inventory`: what a fleet may do, for an auditor."""
