"""Puts each edit of the tenant file that gives authority in the audit log.

An outline of the file is stored, so an edit between two starts is found too, and by one replica.
"""

from functools import partial

from agentpackage.core.data import Json, digest, without
from agentpackage.core.effects import Each, Entries, Rule, Section, Value, grant, safeguard
from agentpackage.core.plan import Effect
from agentpackage.embedded.tenant import Tenant
from agentpackage.resources.connectors import effects
from agentpackage.resources.credentials import Endpoint
from agentpackage.runtime import audit
from agentpackage.runtime.store import settings as stored
from agentpackage.runtime.store.transaction import Transaction

KIND, NAME = stored.TENANT_OUTLINE, "file"
# These may hold a secret, so only a hash of them is kept.
_CONNECTION = ("url", "command", "env", "envFiles", "keyFile", "headers", "headerFiles", "oauth")
_KEY: dict[str, Rule] = {
    "scopes": Entries(grant),
    "ceiling": Value(safeguard),
    "reviewerRole": effects.OTHER,
}
_TOOL = {**effects.TOOL.rules, "connection": effects.OTHER, "unconfined": effects.OTHER}
TENANT = Section(
    "a tenant",
    {
        "tools": Each(Section("a tool", _TOOL)),
        "models": Each(Section("a model", {**effects.MODEL, "connection": effects.OTHER})),
        "keys": Each(Section("a key", _KEY)),
        "guardrails": Entries(safeguard, dict),
        "forbiddenInstructions": Entries(safeguard),
        "knowledge": Entries(grant, dict),
        "facts": Entries(grant, dict),
        "sharedKnowledge.departments": Entries(grant, dict),
        "sharedKnowledge.all": Entries(grant),
        "mailboxes": Entries(grant, dict),
        "mail.internalDomains": Entries(grant),
        "notify": Entries(grant),
    },
)


def record(tenant: Tenant, tx: Transaction) -> None:
    stored.lock(tx)
    old, new = stored.get(tx, KIND, NAME), _outline(tenant)
    if old == new:
        return
    stored.put(tx, KIND, NAME, new)
    if wider := [c for c in TENANT.changes("", old or new, new) if c.effect is Effect.WIDENS]:
        message = f"The tenant file was edited to give more, first at {wider[0].path}"
        tx.after_commit.append(partial(audit.of_settings, "tenant", message, wider))


def _outline(tenant: Tenant) -> Json:
    whole, tools = tenant.wire(), dict[str, Json]()
    for server in tenant.tool_servers:
        reached = {"connection": _connection(server), "unconfined": server.unconfined}
        guarded = effects.with_guards_in_force(server.wire())["tools"]
        tools |= {name: tool | reached for name, tool in guarded.items()}
    return {
        **{name: whole[name] for name in TENANT.rules if name in whole},
        "sharedKnowledge": whole["sharedKnowledge"],
        "mail": {"internalDomains": whole.get("mail", {}).get("internalDomains", [])},
        "tools": tools,
        "models": {
            model.id: without(model.wire(), *_CONNECTION) | {"connection": _connection(model)}
            for model in tenant.models
        },
        "keys": {
            f"{key.name or 'unnamed'} {digest(key.token, key.token_file)[:4]}": without(
                key.wire(), "token", "tokenFile"
            )
            for key in tenant.keys
        },
        "notify": [digest(channel.wire())[:8] for channel in tenant.notify],
    }


def _connection(server: Endpoint) -> str:
    return digest(*map(server.wire().get, _CONNECTION))[:8]
