"""Every way in which a request fails, as one status, code and message."""

import logging

from starlette.requests import ClientDisconnect

from agentpackage.core.data import Json
from agentpackage.core.problem import Problem
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.store.errors import QuotaError, UnavailableError, UnstorableError

log = logging.getLogger(__name__)

# The HTTP status for each of the runtime's error codes. Any other is 409.
STATUS = {
    "agent-not-found": 404,
    "approval-not-found": 404,
    "arguments-refused": 422,
    "bad-input": 400,
    "conversation-not-found": 404,
    "run-not-found": 404,
    "permission-denied": 403,
    "price-unknown": 422,
    "rate-limit-exceeded": 429,
    "run-refused": 422,
}
IN_DOUBT = "The request may have taken effect; an Idempotency-Key makes it safe to repeat"


class RefusalError(Exception):
    """Ends a request, and rolls its transaction back."""

    def __init__(self, status: int, code: str, message: str, **details: Json) -> None:
        super().__init__(message)
        self.status, self.code, self.details = status, code, details


def with_problems(status: int, problems: list[Problem], code: str | None = None) -> RefusalError:
    rows = [problem.wire() for problem in problems]
    return RefusalError(status, code or problems[0].code, str(problems[0]), problems=rows)


def with_issues(status: int, code: str, problems: list[Problem]) -> RefusalError:
    """In Kindgi's form, with JSON pointers."""
    pointers = (p.path.replace("]", "").replace("[", "/").replace(".", "/") for p in problems)
    issues = [
        {"path": f"/{at}", "message": p.message} for at, p in zip(pointers, problems, strict=True)
    ]
    return RefusalError(status, code, str(problems[0]), issues=issues)


def as_refusal(error: Exception, request_id: str) -> RefusalError:
    match error:
        case RefusalError():
            return error
        case RunError(code=code):
            return RefusalError(STATUS.get(code, 409), code, str(error), **error.details)
        case UnavailableError(is_in_doubt=is_in_doubt):
            message = f"{error}. {IN_DOUBT}" if is_in_doubt else str(error)
            return RefusalError(503, "service-unavailable", message)
        case QuotaError():
            # Not 429, at which an operator would pause every team's requests.
            return RefusalError(409, "storage-share-exceeded", str(error))
        case UnstorableError():
            message = "a name is too long for the database, or holds the character U+0000"
            return RefusalError(400, "bad-input", message)
        case ClientDisconnect() | UnicodeEncodeError():
            message = "the request is incomplete, or is not valid Unicode"
            return RefusalError(400, "bad-input", message)
    log.error("Request %s failed", request_id, exc_info=error)
    return RefusalError(500, "internal-server-error", "the platform's log has the cause")
