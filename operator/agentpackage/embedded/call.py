"""What a route is given, and how it answers or refuses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from agentpackage.core.data import Json, loads
from agentpackage.core.text import summary
from agentpackage.embedded.store import Store
from agentpackage.embedded.tenant import Caller, Tenant


class RefusalError(Exception):
    """Ends a request, and rolls its transaction back."""

    def __init__(self, status: int, code: str, message: str, **details: Json) -> None:
        super().__init__(message)
        self.status, self.code, self.details = status, code, details


def out_of_sight(code: str, name: str) -> RefusalError:
    """The same whether or not the agent exists. `outsideKey` keeps a client from taking it for
    proof that nothing runs."""
    message = f"there is no agent {summary(name)} within this key's ceiling"
    return RefusalError(404, code, message, outsideKey=True)


@dataclass(frozen=True)
class Call:
    tenant: Tenant
    caller: Caller
    store: Store
    path: Mapping[str, str]
    query: Mapping[str, str]
    data: bytes

    @cached_property
    def body(self) -> dict[str, Json]:
        try:
            body = loads(self.data)
        except ValueError as error:
            raise RefusalError(400, "bad-input", f"the body is not usable JSON: {error}") from None
        if not isinstance(body, dict):
            raise RefusalError(400, "bad-input", "the body must be a JSON object")
        return body


Reply = tuple[int, Json]
# By method and path.
Routes = dict[tuple[str, str], Callable[[Call], Reply]]
