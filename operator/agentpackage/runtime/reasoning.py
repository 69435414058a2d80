"""Room under a cap for reasoning that `max_tokens` does not bound, as with xAI's models.

Only an answer shows whether a model reasons in that way, and how long it does so for an agent.
"""

import time

from agentpackage.resources.run_settings import ModelEntry

# Assumed of each call that runs beside another, since short answers say nothing of the next.
POSSIBLE_TOKENS = 32_000
# The next call may well reason for longer than any before it.
MARGIN = 2
# So that one long answer does not keep an agent with a small cap from ever running again.
REMEMBER_SECONDS = 24 * 3600


class Reasoning:
    def __init__(self) -> None:
        # By agent too, so that one team's calls do not cost another its room.
        self._longest: dict[tuple[str, str, str], tuple[int, float]] = {}

    def allowance(self, model: ModelEntry, agent: str) -> int:
        """The tokens to reserve beside the answer."""
        tokens, seen_at = self._longest.get((model.url, model.model, agent), (0, 0))
        return MARGIN * tokens if time.time() - seen_at < REMEMBER_SECONDS else 0

    def note(self, model: ModelEntry, agent: str, tokens: int) -> None:
        if tokens and MARGIN * tokens >= self.allowance(model, agent):
            self._longest[model.url, model.model, agent] = tokens, time.time()
