"""The conventions of the /v1 API: its pages, its error envelope, and what a 403 or a 404 means."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from agentpackage.core.data import Json, at, items_at, join
from agentpackage.core.interfaces import PlatformError, Refused, Unknown
from agentpackage.core.problem import Problem, Stage
from agentpackage.core.reason import Reason
from agentpackage.transport.http import Answer, AnswerTooLargeError, Http, segment

PAGE_SIZE = 100
# A listing that goes on for longer never ends.
MOST_PAGES = 1000
# All that is ever read from a row of a listing.
LISTED = ("id", "version", "projectId", "unregisteredAt", "scope", "status", "toVersion")
# An id that was never published can answer 403 too, so a 403 proves nothing either way.
HIDDEN = Unknown("the platform does not let this key read the agent (HTTP 403)")

# Refusals that are about the project or the tenant, with what to do about each.
ADVICE = {
    "environment-takes-promotions": "this project takes only promotions; publish to an earlier one",
    "registry-read-only": "this registry is read-only; use a server that takes publishes",
    "agent-project-mismatch": "this id belongs to another project for good; use another id",
    "project-not-found": "the tenant has no such project",
}
# These errors are temporary, and say nothing about the definition.
PASSING = ("route-not-found", "idempotency-key-in-flight", "idempotency-key-body-mismatch")


def route(collection: str, *parts: str) -> str:
    return "/".join(("v1", collection, *map(segment, parts)))


def code_of(answer: Answer) -> str:
    return str(at(answer.body, "error.code") or "")


@dataclass(frozen=True)
class Api:
    http: Http

    async def read(self, path: str, **query: str) -> dict[str, Json] | Unknown | None:
        """None if the platform says that there is no such thing."""
        return self.row_in(await self.http.get(path, **query))

    def row_in(self, answer: Answer) -> dict[str, Json] | Unknown | None:
        if answer.ok and isinstance(answer.body, dict):
            return answer.body
        if answer.is_outside_key:
            return Unknown(answer.message)
        if answer.status == 403:
            return HIDDEN
        code = code_of(answer)
        if (
            answer.status in (404, 410)
            and code.endswith(("-not-found", "-gone"))
            and code not in PASSING
        ):
            return None
        raise self.unexpected(answer)

    async def outlines(self, path: str, **query: str) -> list[dict[str, Json]] | Unknown:
        """Rows without their bulk, since an agent may have any number of large versions."""
        found = []
        async for page in self._pages(path, query):
            if isinstance(page, Unknown):
                return page
            found += [
                {k: row[k] for k in LISTED if k in row} for row in page if isinstance(row, dict)
            ]
        return found

    async def _pages(self, path: str, query: dict[str, str]) -> AsyncIterator[list[Json] | Unknown]:
        size = PAGE_SIZE
        for _ in range(MOST_PAGES):
            try:
                page = await self.read(path, limit=str(size), **query)
            except AnswerTooLargeError:
                if size == 1:
                    raise
                size = max(size // 5, 1)
                continue
            if isinstance(page, dict) and not isinstance(page.get("data"), list):
                raise self.http.unexpected(Answer(200, page))
            yield page if isinstance(page, Unknown) else items_at(page, "data")
            # Rows are filtered after paging, so an empty page need not be the last.
            if not at(page, "hasMore"):
                return
            query = {**query, "cursor": str(at(page, "nextCursor"))}
        raise PlatformError(f"{self.http.url} sent more than {MOST_PAGES} pages of one list")

    async def write(self, path: str, body: Json, etag: str | None = None) -> Answer:
        answer = await self.http.post(path, body, etag, idempotency_key=True)
        if not isinstance(answer.body, dict) or code_of(answer) in PASSING:
            raise self.unexpected(answer)
        return answer

    def unexpected(self, answer: Answer) -> PlatformError:
        if code_of(answer) == "route-not-found":
            message = "lacks a route that we need; check the URL, and that it runs 0.1.10 or newer"
            return PlatformError(f"{self.http.url} {message}")
        return self.http.unexpected(answer)


def refusal(answer: Answer) -> Refused:
    code = code_of(answer) or "refused"
    message = str(
        at(answer.body, "error.message")
        or answer.message
        or f"the platform answered HTTP {answer.status}"
    )
    if code in ADVICE:
        problem = Problem(code, "projectId", ADVICE[code], Stage.PREFLIGHT)
        return Refused(Reason.PREFLIGHT_FAILED, [problem])
    reason, stage = _classify(answer.status, code)
    issues = [
        Problem(code, _path(str(at(issue, "path") or "")), str(at(issue, "message")), stage)
        for issue in items_at(answer.body, "error.details.issues")
    ]
    return Refused(reason, issues or [Problem(code, "", message, stage)])


def _classify(status: int, code: str) -> tuple[Reason, Stage]:
    if code == "key-ceiling-exceeded":
        return Reason.CEILING_EXCEEDED, Stage.CEILING
    if status == 403:
        return Reason.UNAUTHORIZED, Stage.CEILING
    if status in (400, 413) and code != "reference-out-of-scope":
        return Reason.INVALID, Stage.VALIDATION
    return Reason.PREFLIGHT_FAILED, Stage.PREFLIGHT


def _path(pointer: str) -> str:
    steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/") if step]
    return join("", *(int(step) if step.isdecimal() and len(step) < 9 else step for step in steps))
