"""What Kindgi 0.1.10 takes for a field that is left out. Plans and runs both go by these."""

CAPS = {
    "conversationPolicy.hitl.timeoutMs": 86_400_000,
    "budget.maxSteps": 8,
    "budget.maxWallMs": 120_000,
    "output.maxRepairs": 1,
    "toolErrors.maxRetries": 1,
}
RETRY_ON = ("invalid-arguments", "unknown-tool")
RETRIEVAL_LIMIT = 10
KEEP_DAYS = 30
