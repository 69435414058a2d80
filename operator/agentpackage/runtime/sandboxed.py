"""The process behind `sandbox`. It reads one job from each line, and answers with one line."""

import json
import re
import resource
import signal
import sys
from collections.abc import Callable
from itertools import islice

from jsonschema import Draft202012Validator
from referencing import Registry

from agentpackage.core.data import Json, join, loads
from agentpackage.core.text import line
from agentpackage.runtime.arguments import check_arguments
from agentpackage.runtime.mail.letter import read
from agentpackage.runtime.rendering import render

MOST_BYTES = 192 * 2**20
# It ends itself if the platform has died, and is no longer there to end it.
LAST_RESORT_SECONDS = 10
MOST_FAULTS = 20
_FENCED = re.compile(r"```(?:json)?\s*\n(.*?)\n?```", re.I | re.S)


def check_output(schema: Json, text: str) -> dict[str, Json]:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        value = loads(fenced[1] if fenced else text)
    except ValueError as error:
        return {"faults": [f"it is not JSON: {error}"]}
    formats = Draft202012Validator.FORMAT_CHECKER
    validator = Draft202012Validator(_nullable(schema), registry=Registry(), format_checker=formats)
    errors = islice(validator.iter_errors(value), MOST_FAULTS)
    faults = [line(f"{join('', *e.absolute_path) or 'it'}: {e.message}", 300) for e in errors]
    return {"faults": faults, "value": value}


def _nullable(node: Json) -> Json:
    """Kindgi's validator takes OpenAPI's `nullable`."""
    if isinstance(node, list):
        return list(map(_nullable, node))
    if not isinstance(node, dict):
        return node
    node = {key: _nullable(child) for key, child in node.items()}
    if node.get("nullable") is True and (kind := node.get("type")):
        node["type"] = [*(kind if isinstance(kind, list) else [kind]), "null"]
    return node


JOBS: dict[str, Callable[..., Json]] = {
    "render": render,
    "check": check_output,
    "arguments": check_arguments,
    "mail": read,
}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    print(flush=True)
    for request in sys.stdin:
        job, arguments = json.loads(request)
        signal.alarm(LAST_RESORT_SECONDS)
        try:
            answer = JOBS[job](**arguments)
        except Exception as error:
            answer = {"error": f"it failed with {type(error).__name__}"}
        signal.alarm(0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
