"""Kindgi's routes that read agents, tools and guardrails."""

import re
from collections.abc import Callable, Sequence

from agentpackage.core.data import Json
from agentpackage.core.text import summary
from agentpackage.embedded.call import Call, RefusalError, Reply, Routes
from agentpackage.embedded.kindgi.registry import addressed, is_visible, registered
from agentpackage.kindgi import ranges

DEFAULT_PAGE, LARGEST_PAGE = 25, 100


def page(call: Call, keys: Sequence[Json], load: Callable[[Json], Json] = lambda key: key) -> Reply:
    """As at the vendor, rows are filtered after paging: those that load as None are left out."""
    start = _number(call, "cursor", 0)
    end = start + page_size(call)
    rows = [row for key in keys[start:end] if (row := load(key)) is not None]
    more = {"nextCursor": str(end)} if end < len(keys) else {}
    return 200, {"data": rows, "hasMore": bool(more), **more}


def page_size(call: Call) -> int:
    return min(_number(call, "limit", DEFAULT_PAGE) or DEFAULT_PAGE, LARGEST_PAGE)


def list_agents(call: Call) -> Reply:
    ids = [i for i in call.store.definition_ids() if i.startswith(call.query.get("name", ""))]

    def latest(agent_id: str) -> Json:
        return agent.latest if is_visible(call, agent := registered(call, agent_id)) else None

    return page(call, list(filter(call.caller.may_see, ids)), latest)


def get_agent(call: Call) -> Reply:
    if (latest := addressed(call).latest) is None:
        raise RefusalError(410, "agent-gone", "every version of this agent is unregistered")
    return 200, latest


def list_versions(call: Call) -> Reply:
    agent = addressed(call)
    wants_all = call.query.get("includeTombstoned") == "true"
    return page(call, agent.versions if wants_all else list(agent.active.values()))


def get_version(call: Call) -> Reply:
    return 200, addressed(call).version(call.path["version"])


def list_tools(call: Call) -> Reply:
    tools = call.tenant.registry.tools
    return page(
        call, [_tool(t, ranges.latest(versions)) for t, versions in tools.items() if versions]
    )


def list_tool_versions(call: Call) -> Reply:
    tool = call.path["id"]
    if (versions := call.tenant.registry.tools.get(tool)) is None:
        raise RefusalError(404, "tool-not-found", f"there is no tool {summary(tool)}")
    return page(call, [_tool(tool, version) for version in versions])


def list_guardrails(call: Call) -> Reply:
    return page(call, call.tenant.all_guardrails, _guardrail)


def get_guardrail(call: Call) -> Reply:
    if (name := call.path["id"]) not in call.tenant.all_guardrails:
        raise RefusalError(404, "guardrail-not-found", f"there is no guardrail {summary(name)}")
    return 200, _guardrail(name)


def _tool(tool: str, version: str) -> Json:
    """The tenant file only names tools and guardrails. The vendor's SDK needs the other fields."""
    anything = {"type": "object"}
    return {
        "id": tool,
        "version": version,
        "description": tool,
        "input": anything,
        "output": anything,
    }


def _guardrail(name: str) -> Json:
    return {"id": name, "kind": "zero-llm", "check": name, "action": {"on-violation": "halt"}}


def _number(call: Call, name: str, default: int) -> int:
    text = call.query.get(name, str(default))
    if not re.fullmatch("[0-9]{1,9}", text):
        raise RefusalError(400, "bad-input", f"{name} is not valid")
    return int(text)


ROUTES: Routes = {
    ("GET", "/v1/agents"): list_agents,
    ("GET", "/v1/agents/{id}"): get_agent,
    ("GET", "/v1/agents/{id}/versions"): list_versions,
    ("GET", "/v1/agents/{id}/versions/{version}"): get_version,
    ("GET", "/v1/tools"): list_tools,
    ("GET", "/v1/tools/{id}/versions"): list_tool_versions,
    ("GET", "/v1/guardrails"): list_guardrails,
    ("GET", "/v1/guardrails/{id}"): get_guardrail,
}
