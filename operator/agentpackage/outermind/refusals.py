"""Reads a refusal from the provisioning API, whose bodies are not documented.

The HTTP status classifies it. Error codes are picked out wherever they sit in the JSON.
"""

import re
from collections.abc import Iterator

from agentpackage.core.data import Json, objects
from agentpackage.core.interfaces import Refused
from agentpackage.core.problem import Problem, Stage
from agentpackage.core.reason import Reason
from agentpackage.transport.http import MESSAGE_KEYS

BY_STATUS = {
    400: (Reason.INVALID, Stage.VALIDATION),
    403: (Reason.UNAUTHORIZED, Stage.CEILING),
    409: (Reason.CEILING_EXCEEDED, Stage.CEILING),
    413: (Reason.INVALID, Stage.VALIDATION),
    422: (Reason.PREFLIGHT_FAILED, Stage.PREFLIGHT),
}

# Each code, with the path to report when the body gives none.
CODES = {
    "unsupported_api_version": "apiVersion",
    "unsupported_kind": "kind",
    "unknown_field": "",
    "missing_field": "",
    "invalid_field": "",
    "duplicate_entry": "",
    "scope_missing": "",
    "recipient_not_found": "",
    "caller_not_found": "spec.agent.sme.invocationPolicy.exceptions",
    "tenant_id_not_permitted_in_body": "",
    "instructions_rejected": "spec.agent.instructions",
    "sme_supervisor_required": "spec.agent.supervisorEmail",
    "sme_description_too_short": "spec.agent.description",
    "sme_design_evidence_required": "spec.designEvidence",
    "sme_conversion_not_supported": "spec.agent.sme",
    "wildcard_not_allowed_in_package": "spec.tools.grant",
    "tool_not_available": "spec.tools.grant",
    "tool_not_in_ceiling": "spec.tools.grant",
    "mailbox_not_found": "spec.mailbox.address",
    "exchange_authorization_missing": "spec.mailbox",
    "knowledge_source_not_found": "spec.knowledgeSources",
    "escalation_router_not_configured": "spec.escalation.reviewPolicy",
}
# These only sum up the codes above, and are reported when nothing more exact is there.
SUMMARY_CODES = ("preflight_failed", "package_exceeds_key_ceiling")

_EXACT = re.compile(rf"\b(?:{'|'.join(CODES)}|[a-z_]{{1,40}}_not_in_ceiling)\b")
_SUMMARY = re.compile(rf"\b(?:{'|'.join(SUMMARY_CODES)})\b")
PATH_KEYS = ("path", "field")


def refusal(status: int, body: Json) -> Refused:
    reason, stage = BY_STATUS.get(status, BY_STATUS[422])
    overall = _first_text(body, MESSAGE_KEYS) or f"the platform answered HTTP {status}"
    for find in (_EXACT.fullmatch, _EXACT.search, _SUMMARY.search):
        found = {
            Problem(
                match[0], _path(holder, match[0]), _text(holder, MESSAGE_KEYS) or overall, stage
            )
            for holder, text in _strings(body)
            if (match := find(text))
        }
        # An envelope often repeats the code of its first detail, with no path.
        placed = {p.code for p in found if p.path != CODES.get(p.code, "")}
        problems = [p for p in found if p.code not in placed or p.path != CODES.get(p.code, "")]
        if problems:
            return Refused(reason, sorted(problems, key=lambda p: (p.path, p.code, p.message)))
    return Refused(reason, [Problem(_first_text(body, ("code",)) or "refused", "", overall, stage)])


def _strings(body: Json) -> Iterator[tuple[Json, str]]:
    """Every string and key, with the object that holds it."""
    for _, holder in objects({"": body}):
        for key, value in holder.items():
            yield (value if isinstance(value, dict) else {"message": value}), key
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str):
                    yield holder, item


def _text(holder: Json, keys: tuple[str, ...]) -> str:
    return next((holder[key] for key in keys if isinstance(holder.get(key), str)), "")


def _first_text(body: Json, keys: tuple[str, ...]) -> str:
    return next((text for _, holder in objects(body) if (text := _text(holder, keys))), "")


def _path(holder: Json, code: str) -> str:
    path = _text(holder, PATH_KEYS)
    return path if path.startswith(("spec", "metadata")) else CODES.get(code, "")
