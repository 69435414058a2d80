"""The platform's tools, against what their servers say now."""

import sys
from collections.abc import Sequence

import typer

from agentpackage.cli import changes
from agentpackage.cli.output import FINDINGS, FINE, CommandError, emit_json, note, say, table
from agentpackage.cli.platform.remote import Remote
from agentpackage.core.data import Json
from agentpackage.core.plan import Change, Effect
from agentpackage.core.validation import did_you_mean
from agentpackage.transport.http import Http, segment

TOOLS = "api/agentpackage/tools"


def show(remote: Remote, output: str) -> int:
    tools = _request(remote, TOOLS)["tools"]
    if output == "json":
        emit_json({"tools": tools})
    else:
        rows = [
            (t["name"], t["risk"], "yes" if t["trusted"] else "no", t["source"], _state(t))
            for t in tools
        ]
        for text in table([("TOOL", "RISK", "TRUSTED", "SOURCE", "STATE"), *rows]):
            say(text)
        for tool in (tool for tool in tools if tool["changes"]):
            _show_changes(tool)
            how = "approve" if tool["source"] == "resource" else f"tools accept {tool['name']}"
            say(f"Models get the pinned text until you run `agentpkg {how}`.")
    return FINDINGS if any(tool["changes"] or "fault" in tool for tool in tools) else FINE


def accept(remote: Remote, names: Sequence[str], *, yes: bool) -> int:
    tools, status = {tool["name"]: tool for tool in _request(remote, TOOLS)["tools"]}, FINE
    if unknown := next((name for name in names if name not in tools), None):
        raise CommandError(f"the platform has no tool {unknown}{did_you_mean(unknown, tools)}")
    for tool in (tools[name] for name in names):
        if not tool["changes"]:
            note(f"{tool['name']}: nothing to accept; {_state(tool)}")
            status = FINDINGS if "fault" in tool else status
            continue
        _show_changes(tool)
        if not (yes or sys.stdin.isatty()):
            raise CommandError("there is no terminal to ask on; give --yes")
        if yes or typer.confirm("Give this to models?"):
            _request(remote, f"{TOOLS}/{segment(tool['name'])}/accept", {"id": tool["id"]})
            say(f"{tool['name']}: accepted")
        else:
            status = FINDINGS
    return status


def _state(tool: Json) -> str:
    if tool["changes"]:
        return "differs from its pin"
    return str(tool.get("fault") or ("as pinned" if tool["isPinned"] else "not used yet"))


def _show_changes(tool: Json) -> None:
    say()
    say(f"The server of {tool['name']} now says something else:", bold=True)
    changes.show(Change(c["path"], c["from"], c["to"], Effect.WIDENS) for c in tool["changes"])


def _request(remote: Remote, path: str, body: Json = None) -> Json:
    async def send(http: Http) -> Json:
        answer = await (http.get(path) if body is None else http.post(path, body))
        if not answer.is_embedded:
            raise CommandError("this works only on the embedded platform, and that is another")
        if not answer.ok:
            raise CommandError(answer.message)
        return answer.body

    return remote.at_root().with_http(send)
