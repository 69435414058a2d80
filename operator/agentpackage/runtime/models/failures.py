"""Every way in which a model call fails, and what follows. The manual's table is made from this."""

import re
from dataclasses import dataclass

import httpx2
from pydantic_ai.exceptions import (
    ModelContextWindowExceededError,
    ModelHTTPError,
    ModelQuotaExceededError,
)

from agentpackage.resources.run_settings import ModelEntry
from agentpackage.runtime.failure import RunError


@dataclass(frozen=True)
class Failure:
    name: str
    when: str
    was_sent: bool = True
    # At the usage that the answer reports, or else at the most that it could have cost.
    is_charged: bool = False
    # On the same model, before the next.
    retries: int = 0
    tries_next_model: bool = True
    # It is not the fault of what the run was asked, so a run that may wait does not fail.
    is_outage: bool = True


NOT_SENT = Failure("not-sent", "Its key cannot be read, or the request cannot be made", False)
UNREACHABLE = Failure("unreachable", "No connection, or no trusted certificate", False, retries=2)
BUSY = Failure("busy", "429, 503 or 529", retries=2)
REFUSED = Failure("refused", "401, 402, 403, 404, a redirect, or no credit at the vendor")
REJECTED = Failure("rejected", "Any other 4xx, such as for too long a prompt", is_outage=False)
BROKEN = Failure("broken", "408, any other 5xx, or a lost connection", is_charged=True, retries=1)
UNUSABLE = Failure("unusable", "An answer that is malformed, or above 4 MiB", is_charged=True)
EMPTY = Failure(
    "empty", "An empty answer, before any tool has acted", True, True, retries=1, is_outage=False
)
FILTERED = Failure(
    "filtered",
    "A refusal, or a content filter",
    True,
    True,
    tries_next_model=False,
    is_outage=False,
)
FAILURES = (NOT_SENT, UNREACHABLE, BUSY, REFUSED, REJECTED, BROKEN, UNUSABLE, EMPTY, FILTERED)

# Anthropic, Gemini and LiteLLM say these with a 400.
_NO_CREDIT = re.compile(
    r"credit balance|usage limits|budget.{,20}exceeded|insufficient_quota|API_KEY_INVALID", re.I
)


class ModelError(RunError):
    def __init__(
        self, model: ModelEntry, failure: Failure, cause: str, retry_after: float | None = None
    ) -> None:
        message = f"the model {model.id} {cause}"
        super().__init__(
            "model-invocation-failed", message, outage=failure.is_outage, kind=failure.name
        )
        self.failure, self.retry_after = failure, retry_after


class TooLargeError(Exception):
    """Of an answer."""


def classified(error: Exception, *, was_sent: bool) -> tuple[Failure, str]:
    """With the cause in words. The libraries raise all kinds for an answer that is malformed."""
    if isinstance(error, ModelHTTPError):
        return _of_status(error), f"answered HTTP {error.status_code}: {error.body}"
    causes: list[BaseException] = [error]
    while len(causes) < 10 and (cause := causes[-1].__cause__ or causes[-1].__context__):
        causes.append(cause)
    network = next((cause for cause in causes if isinstance(cause, httpx2.TransportError)), None)
    if not was_sent:
        if network:
            return UNREACHABLE, f"cannot be reached: {str(network) or type(network).__name__}"
        return NOT_SENT, f"was not asked: {error}"
    if any(isinstance(cause, TooLargeError) for cause in causes):
        return UNUSABLE, "gave an answer that is too large"
    if network:
        return BROKEN, f"lost its connection ({type(network).__name__})"
    return UNUSABLE, f"gave no usable answer ({type(error).__name__})"


def _of_status(error: ModelHTTPError) -> Failure:
    status = error.status_code
    has_no_credit = isinstance(error, ModelQuotaExceededError) or _NO_CREDIT.search(str(error.body))
    if status < 400 or status in (401, 402, 403, 404) or (has_no_credit and status < 500):
        return REFUSED
    if isinstance(error, ModelContextWindowExceededError):
        return REJECTED
    if status in (429, 503, 529):
        return BUSY
    return BROKEN if status >= 500 or status == 408 else REJECTED
