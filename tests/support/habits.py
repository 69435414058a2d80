"""Relays that make our tidy platform behave as real ones do. Each is a fault for a Proxy."""

import html
import time
import unicodedata

from aiohttp import web

from agentpackage.core.data import at, put
from tests.support.proxy import forward

LAG_SECONDS = 1


def _on_documents(change):
    """Applies `change` to each package and each definition in the answer to a read."""

    def inside(body):
        if at(body, "kind") == "AgentPackage" or at(body, "instructions"):
            return change(body)
        rows = at(body, "data")
        return {**body, "data": list(map(inside, rows))} if isinstance(rows, list) else body

    async def fault(exchange):
        if exchange.is_write:
            return await forward(exchange)
        async with exchange.upstream() as reply:
            return web.json_response(inside(await reply.json()), status=reply.status)

    return fault


def _texts(value, change):
    if isinstance(value, dict):
        return {key: _texts(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [_texts(child, change) for child in value]
    return change(value) if isinstance(value, str) else value


def _filled(document, package_values, definition_values):
    for path, value in (package_values if "spec" in document else definition_values).items():
        if at(document, path) is None:
            *parents, last = path.split(".")
            holder = document
            for key in parents:
                holder = holder.setdefault(key, {})
            holder[last] = value
    return document


def trims():
    return _on_documents(lambda document: _texts(document, str.strip))


def normalises():
    def change(text):
        return unicodedata.normalize("NFD", text).replace("\n", "\r\n")

    return _on_documents(lambda document: _texts(document, change))


def fills_in_empty_values():
    package = {
        "metadata.description": "",
        "metadata.lineage": {},
        "spec.agent.supervisorDisplayName": "",
        "spec.agent.sme": {"enabled": False, "escalationContact": ""},
        "spec.designEvidence": {"purpose": "", "objectives": []},
        "spec.mailbox.displayName": "",
        "spec.mailbox.processingRules": {},
    }
    definition = {"description": "", "tags": [], "memory": {}, "preferredModel": "", "output": None}
    return _on_documents(lambda document: _filled(document, package, definition))


def adds_fields():
    package = {"updatedAt": "today", "metadata.etag": "7", "spec.agent.avatar": {"url": None}}
    return _on_documents(
        lambda document: _filled(document, package, {"updatedAt": "today", "mcp": []})
    )


def has_its_own_ideas():
    """Habits that no rule foresees, and that are accepted only in the answer to our own write."""

    def change(document):
        if "spec" not in document:
            return document
        prompt = html.escape(" ".join(at(document, "spec.agent.instructions").split()))
        defaults = {"spec.mailbox.displayName": "Invoices", "spec.mailbox.rateLimitPerDay": 500}
        return _filled(put(document, "spec.agent.instructions", prompt), defaults, {})

    return _on_documents(change)


def lags(then=forward, seconds=LAG_SECONDS):
    """For a while after each write, a path answers as it last did before that write."""
    answers, written_at = {}, 0

    async def fault(exchange):
        nonlocal written_at
        if exchange.is_write:
            written_at = time.monotonic()
            return await then(exchange)
        key = exchange.request.raw_path
        if key not in answers or time.monotonic() > written_at + seconds:
            async with exchange.upstream() as reply:
                answers[key] = reply.status, await reply.read()
        status, body = answers[key]
        return web.Response(status=status, body=body, content_type="application/json")

    return fault


def has_a_gateway():
    """It puts its own words in the place of Outermind's 404, and fails every seventh read."""
    reads = 0

    async def fault(exchange):
        nonlocal reads
        reads += not exchange.is_write
        if not exchange.is_write and reads % 7 == 0:
            return web.Response(status=502, text="upstream connect error")
        async with exchange.upstream() as reply:
            body = await reply.read()
        if reply.status == 404 and exchange.path.startswith("/api/"):
            return web.Response(status=404, text="404 page not found")
        return web.Response(status=reply.status, body=body, content_type="application/json")

    return fault


HABITS = {
    habit.__name__: habit
    for habit in (
        trims,
        normalises,
        fills_in_empty_values,
        adds_fields,
        has_its_own_ideas,
        lags,
        has_a_gateway,
    )
}
