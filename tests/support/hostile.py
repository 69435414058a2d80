"""Resources that the API server admits, and that were made to hurt an operator."""

import json

from tests.support.documents import definition_resource, package_resource

RULES = "spec.mailbox.processingRules"


def nested(depth):
    """As bytes to put in the place of "@", since Python cannot encode it."""
    return b'{"a":' * depth + b"1" + b"}" * depth


def encoded(resource, depth=1):
    return json.dumps(resource, separators=(",", ":")).encode().replace(b'"@"', nested(depth))


def _ranges(count):
    def alternatives(first):
        return " || ".join(f"^{first + n}.1.{n}" for n in range(20))

    return [{"id": f"tool-{n}", "version": alternatives(n + 1)} for n in range(count)]


def _anchors(count):
    definitions = {f"d{n}": {"$anchor": f"a{n}", "type": "string"} for n in range(count)}
    properties = {f"p{n}": {"$ref": f"#a{n}"} for n in range(count)}
    return {"schema": {"type": "object", "$defs": definitions, "properties": properties}}


def _misspelt(count):
    return {
        "spec.parameters": [{"name": f"parameter_{n}", "type": "string"} for n in range(count)],
        "spec.instructions": " ".join(f"{{{{ paramter_{n} }}}}" for n in range(count)),
    }


# Each is made when it is called. These are beyond a limit.
TOO_LARGE = {
    "deep": lambda: package_resource({RULES: "@"}),
    "wide": lambda: package_resource({RULES: {"a": [{}] * 350_000}}),
    "many-values": lambda: package_resource({RULES: {f"k{n}": [0] * 1000 for n in range(50)}}),
    "parameters": lambda: definition_resource(_misspelt(750)),
    "guardrails": lambda: definition_resource(
        {"spec.guardrails": [f"g{n}" for n in range(20_000)]}
    ),
    "liquid": lambda: definition_resource({"spec.instructions": "{% if a %}b{% endif %}" * 48_000}),
}
# These are within the limits, and as costly as those allow.
SLOW = {
    "misspelt": lambda: definition_resource(_misspelt(200)),
    "ranges": lambda: definition_resource({"spec.tools": _ranges(50)}),
    "anchors": lambda: definition_resource({"spec.output": _anchors(400)}),
    "statements": lambda: definition_resource(
        {"spec.instructions": "{% liquid\n" + "echo a\n" * 35_000 + "%}"}
    ),
    "lookups": lambda: definition_resource({"spec.guardrails": [f"g{n}" for n in range(200)]}),
}


def create(cluster, api, namespace, resource, depth=1200):
    """The answer may be too deep to decode, so only its status is checked."""
    reply = cluster.call("POST", api.path(namespace), encoded(resource, depth))
    assert reply.status in (201, 409), reply.data[:300]
