"""Resources that the API server admits, and that were made to hurt an operator."""

import json
from collections import Counter
from contextlib import contextmanager, suppress
from http.client import HTTPException

from agentpackage.resources import names
from tests.support.background import repeating
from tests.support.documents import as_patch, definition_resource, package_resource

RULES = "spec.mailbox.processingRules"
OWN_MAILBOX = {"spec.mailbox": {"address": "controller@example.com", "mailboxType": "individual"}}
# It is in the name of every agent and guardrail of the hostile team.
MARK = "hostile"
CHURNING = 20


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
    "lookups": lambda: definition_resource(
        {"spec.guardrails": [f"{MARK}.g{n}" for n in range(200)]}
    ),
}


def create(cluster, api, namespace, resource, depth=1200):
    """The answer may be too deep to decode, so only its status is checked."""
    reply = cluster.call("POST", api.path(namespace), encoded(resource, depth))
    assert reply.status in (201, 409), reply.data[:300]


class HostileTeam:
    """In a namespace of its own, on another team's platform. It carries on through any outage."""

    def __init__(self, team):
        self._team, self.namespace = team, team.add_namespace()
        self._costly = {name: make() for name, make in (TOO_LARGE | SLOW).items()}
        self.admitted = Counter()

    @contextmanager
    def at_work(self, pause):
        """`pause` is between costly resources. There are ten small writes to each of those."""
        with repeating(self._send_costly, pause), repeating(self._churn, pause / 10):
            yield self

    def _send_costly(self, serial):
        """Each is made under three names, and the oldest is deleted as the next one comes."""
        turn, number = divmod(serial, len(self._costly))
        name, resource = list(self._costly.items())[number]
        old, new = (self._own(resource, f"{name}-{n}") for n in (turn - 3, turn))
        self._call("delete", "DELETE", old.path)
        self._call(name, "POST", new.api.path(self.namespace), encoded(new.manifest, 1200))

    def _churn(self, serial):
        turn, number = divmod(serial, CHURNING)
        agent = self._own(package_resource(OWN_MAILBOX), f"churning-{number}")
        edits = {
            "edit": {"spec.package.version": f"1.0.{serial}"},
            "stop": {"metadata": {"annotations": {names.STOP: str(serial)}}},
            "label": {"metadata.labels": {"n": str(serial)}},
            "start": {"metadata": {"annotations": {names.STOP: None}}},
        }
        what, edit = list(edits.items())[(turn + number) % len(edits)]
        if self._call(what, "PATCH", agent.path, as_patch(edit)) == 404:
            self._call("create", "POST", agent.api.path(self.namespace), agent.manifest)

    def _own(self, resource, name):
        ours = {"metadata.name": f"{MARK}-{name}", "metadata.namespace": self.namespace}
        own_id = {"spec.id": f"{MARK}.{name}"} if "id" in resource["spec"] else {}
        return self._team.own(resource, ours, own_id)

    def _call(self, what, *request):
        with suppress(OSError, HTTPException):
            status = self._team.cluster.call(*request).status
            self.admitted[what] += status < 300
            return status
