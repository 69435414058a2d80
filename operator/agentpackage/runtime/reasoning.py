"""Room under a cap for reasoning that `max_tokens` does not bound, as with xAI's models.

Only an answer shows whether a model reasons in that way, and how long it does so for an agent.
"""

import time

from agentpackage.resources.run_settings import ModelEntry

# Assumed of each call under way, until an answer has given a figure.
UNKNOWN_TOKENS = 32_000
# The next call may well reason for longer than any before it.
MARGIN = 2
# So that one long answer does not keep an agent with a small cap from ever running again.
REMEMBER_SECONDS = 24 * 3600


class Reasoning:
    def __init__(self) -> None:
        # By model, and then by agent, so that one team's calls do not cost another its room.
        self._longest: dict[tuple[str, str], dict[str, tuple[int, float]]] = {}

    def allowance(self, model: ModelEntry, agent: str) -> int | None:
        """The tokens to reserve beside the answer. None if that is not known yet."""
        by_agent = self._longest.get((model.url, model.model))
        if by_agent == {}:
            return 0
        tokens, seen_at = (by_agent or {}).get(agent, (0, -REMEMBER_SECONDS))
        return MARGIN * tokens if time.time() - seen_at < REMEMBER_SECONDS else None

    def note(self, model: ModelEntry, agent: str, tokens: int) -> None:
        known = self.allowance(model, agent)
        by_agent = self._longest.setdefault((model.url, model.model), {})
        if (tokens or by_agent) and MARGIN * tokens >= (known or 0):
            by_agent[agent] = tokens, time.time()
