"""The rules of a package that span fields. They read raw input, which may have any shape."""

from collections.abc import Iterator

from agentpackage.core.data import Json, at, items_at, join, objects
from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.core.validation import repeats
from agentpackage.outermind.document import API_VERSION, KIND

SME_DESCRIPTION_MINIMUM = 80
EXCEPTIONS = "spec.agent.sme.invocationPolicy.exceptions"


def envelope(raw: Json) -> Problem | None:
    """With the wrong envelope we cannot know which rules apply, so nothing else is judged."""
    for field, wanted, code in (
        ("apiVersion", API_VERSION, "unsupported_api_version"),
        ("kind", KIND, "unsupported_kind"),
    ):
        if isinstance(raw, dict) and raw.get(field) != wanted:
            found = f", not {summary(raw[field])}" if field in raw else ""
            return Problem(code, field, f"must be {wanted}{found}")
    return None


def across_fields(raw: Json) -> Iterator[Problem]:
    yield from _tenant_ids(raw)
    if isinstance(at(raw, "spec.agent.sme"), dict):
        yield from _sme(raw)
        yield from _callers_in_two_spellings(raw)


def _tenant_ids(raw: Json) -> Iterator[Problem]:
    for path, found in objects(raw):
        for key in found:
            if key.lower() == "tenantid":
                message = "is not allowed anywhere in a package: the API key names the tenant"
                yield Problem("tenant_id_not_permitted_in_body", join(path, key), message)


def _sme(raw: Json) -> Iterator[Problem]:
    if not at(raw, "spec.agent.supervisorEmail"):
        path = "spec.agent.supervisorEmail"
        yield Problem("sme_supervisor_required", path, "is required for an SME")
    description = at(raw, "spec.agent.description")
    if isinstance(description, str) and len(description) < SME_DESCRIPTION_MINIMUM:
        yield Problem(
            "sme_description_too_short",
            "spec.agent.description",
            f"must be at least {SME_DESCRIPTION_MINIMUM} characters for an SME, not "
            f"{len(description)}: other agents find it by this text",
        )


def _callers_in_two_spellings(raw: Json) -> Iterator[Problem]:
    """The model's own check for duplicates minds case, and a UUID does not."""
    callers = [at(entry, "agentId") for entry in items_at(raw, EXCEPTIONS)]
    exact = {index for index, _ in repeats(callers)}
    for index, caller in repeats(c.lower() if isinstance(c, str) else c for c in callers):
        if index not in exact:
            path = join(EXCEPTIONS, index, "agentId")
            yield Problem("duplicate_entry", path, f"{summary(caller)} is listed twice")
