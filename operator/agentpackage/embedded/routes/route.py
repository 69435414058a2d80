"""What a route is, what it is given, and how it answers."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from starlette.datastructures import QueryParams

from agentpackage.core.data import Json, loads
from agentpackage.core.model import Model
from agentpackage.core.text import summary
from agentpackage.core.validation import check
from agentpackage.embedded.auth import KeyHolder
from agentpackage.embedded.catalog import Catalog
from agentpackage.embedded.refusals import RefusalError, with_issues
from agentpackage.embedded.tenant import Tenant

M = TypeVar("M", bound=Model)
Reply = tuple[int, Json]
PAGING = {"limit": "How many rows: 25, and at most 100.", "cursor": "The last page's nextCursor."}
IDEMPOTENCY = {"Idempotency-Key": "A request that is repeated with it takes effect once."}
CONDITIONS = {
    "If-Match": "An ETag that an answer gave. If that has changed, the answer is 412.",
    "If-None-Match": "`*` only creates.",
}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handle: Callable[..., Any]
    # The rest describes it. These are the types of its answer and its body.
    reply: Any
    summary: str
    body: Any = None
    status: int = 200
    # Left out, its handler's.
    name: str | None = None
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    # Work on the body that may be slow, and so is done before the transaction, on a thread.
    prepare: Callable[[Json], Any] | None = None


@dataclass(frozen=True)
class ApiRequest:
    holder: KeyHolder
    path: Mapping[str, str]
    query: QueryParams
    headers: Mapping[str, str]
    data: bytes


@dataclass(frozen=True)
class ApiCall(ApiRequest):
    """A request about agents, within its transaction."""

    tenant: Tenant
    catalog: Catalog
    body: dict[str, Json]
    prepared: Any


def decoded(data: bytes) -> dict[str, Json]:
    try:
        body = loads(data)
    except ValueError as error:
        raise RefusalError(400, "bad-input", f"the body is not usable JSON: {error}") from None
    if not isinstance(body, dict):
        raise RefusalError(400, "bad-input", "the body must be a JSON object")
    return body


def parsed(model: type[M], request: ApiRequest) -> M:
    body = decoded(request.data)
    json.dumps(body, ensure_ascii=False).encode()  # It raises for half a surrogate pair.
    if isinstance(found := check(model, body), list):
        raise with_issues(400, "bad-input", found)
    return found


def out_of_sight(code: str, name: str) -> RefusalError:
    """The same whether or not the agent exists. `outsideKey` keeps a client from taking it for
    proof that nothing runs."""
    message = f"there is no agent {summary(name)} within this key's ceiling"
    return RefusalError(404, code, message, outsideKey=True)
