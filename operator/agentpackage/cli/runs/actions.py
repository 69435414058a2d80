"""What `agentpkg run` and `agentpkg runs` ask of the platform."""

import asyncio
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus

import typer

from agentpackage.cli.output import FINDINGS, FINE, CommandError, emit_json, note, say
from agentpackage.cli.platform.remote import Remote
from agentpackage.cli.runs import cases, view
from agentpackage.core.data import Json, at, items_at, loads
from agentpackage.kindgi.api import code_of, route
from agentpackage.manifests import yaml_text
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.transport.http import Answer, Http

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Runs:
    remote: Remote
    output: str

    def start(
        self,
        name: str,
        text: str | None,
        parameters: Sequence[str],
        conversation: str | None,
        *,
        wait: bool,
    ) -> int:
        given = {"userMessage": _message(text), "parameters": dict(map(_parameter, parameters))}
        given |= {"conversationId": conversation} if conversation else {}
        run = self.remote.with_http(partial(_start, name, given))
        if wait:
            note(f"Run {run['id']}")
            return self._report(self.remote.with_http(partial(_wait_for, run["id"])))
        self._print(run, lambda run: say(run["id"]))
        return FINE

    def show_all(self, name: str | None, filters: Mapping[str, str | None], most: int) -> int:
        runs = self.remote.with_http(partial(_list, name, filters, most))
        self._print(runs, view.many)
        return FINE

    def show(self, run_id: str, *, as_test: bool) -> int:
        run = body_of(self.remote.with_http(lambda http: http.get(route("runs", run_id))))
        if as_test:
            self._print(
                cases.case_of(run), lambda case: typer.echo(yaml_text.write([case]), nl=False)
            )
            note("It holds what the run was really given. Read it before you commit it.", "yellow")
        else:
            self._print(run, view.one)
        return FINE

    def cancel(self, run_id: str) -> int:
        run = body_of(
            self.remote.with_http(lambda http: http.post(route("runs", run_id, "cancel"), {}))
        )
        self._print(run, lambda run: say(f"Run {run['id']}: cancelled"))
        return FINE

    def retry(self, run_id: str, *, yes: bool) -> int:
        earlier = self.remote.with_http(partial(_with_children, run_id))
        view.what_was_done(earlier)
        if not yes and sys.stdin.isatty() and not typer.confirm("Run it again?", err=True):
            return FINDINGS
        run = body_of(
            self.remote.with_http(lambda http: http.post(route("runs", run_id, "retry"), {}))
        )
        note(f"Run {run['id']}")
        return self._report(self.remote.with_http(partial(_wait_for, run["id"])))

    def decide(self, any_id: str, decision: str, reason: str | None, *, yes: bool) -> int:
        """It sends the id of the approval that it showed, so no other call can slip through."""
        approval = self.remote.with_http(partial(_approval, any_id))
        view.question(approval)
        is_asked = not yes and sys.stdin.isatty()
        if decision == "approve" and not is_asked and approval["id"] != any_id.lower():
            # By now the run may wait for another call than the one that was seen.
            raise CommandError(f"to approve this call unasked, give its own id: {approval['id']}")
        if is_asked and not typer.confirm(f"{decision.title()}?", err=True):
            return FINDINGS
        body = {"decision": decision, **({"rationale": reason} if reason else {})}
        path = route("approvals", approval["id"], "complete")
        body_of(self.remote.with_http(lambda http: http.post(path, body)))
        self._report(self.remote.with_http(partial(_wait_for, at(approval, "provenanceRef.runId"))))
        return FINE

    def _report(self, run: Json) -> int:
        self._print(run, view.outcome)
        return FINE if run["status"] == "completed" else FINDINGS

    def _print(self, value: Json, as_text: Callable[[Json], None]) -> None:
        if self.output == "json":
            emit_json(value)
        else:
            as_text(value)


async def _start(name: str, given: Json, http: Http) -> Json:
    for ref in refs_of(name):
        body = {"agent": ref, "input": given, "options": {"wait": False}}
        answer = await http.post(route("runs"), body, idempotency_key=True)
        if code_of(answer) != "agent-not-found":
            return body_of(answer)
    raise CommandError(f"there is no agent {name} that this key may run")


async def _wait_for(run_id: str, http: Http) -> Json:
    while True:
        run = body_of(await http.get(route("runs", run_id)))
        if run["status"] not in ("pending", "running") or "delay" in run:
            return run
        await asyncio.sleep(POLL_SECONDS)


async def _with_children(run_id: str, http: Http) -> list[Json]:
    """Those of its SMEs that this key may see."""
    found = [run := body_of(await http.get(route("runs", run_id)))]
    for child in body_of(await http.get(route("runs"), parentRunId=run["id"], limit="100"))["data"]:
        found += await _with_children(child["id"], http)
    return found


async def _list(
    name: str | None, filters: Mapping[str, str | None], most: int, http: Http
) -> list[Json]:
    runs: list[Json] = []
    for ref in refs_of(name) if name else [None]:
        query = {k: v for k, v in {"agentId": ref, "limit": "100", **filters}.items() if v}
        found: list[Json] = []
        while len(found) < most:
            page = body_of(await http.get(route("runs"), **query))
            found += page["data"]
            if not page["hasMore"]:
                break
            query["cursor"] = page["nextCursor"]
        runs += found
    return sorted(runs, key=lambda run: run["createdAt"], reverse=True)[:most]


async def _approval(any_id: str, http: Http) -> Json:
    """A run may wait for an SME's run, which in turn waits for a person."""
    answer = await http.get(route("approvals", any_id))
    if answer.status != HTTPStatus.NOT_FOUND:
        return body_of(answer)
    run = body_of(await http.get(route("runs", any_id)))
    for waiting in (*items_at(run, "waitingFor.approvals"), *items_at(run, "waitingFor.other")):
        return await _approval(waiting.get("approvalId") or waiting["childRunId"], http)
    raise CommandError(f"the run is {run['status']}, and waits for no approval")


def refs_of(name: str) -> list[str]:
    if name.startswith("definition/"):
        return [name.removeprefix("definition/")]
    return [name] if name.startswith(PACKAGE_PREFIX) else [name, PACKAGE_PREFIX + name]


def body_of(answer: Answer) -> Json:
    if not (answer.ok and isinstance(answer.body, dict)):
        said = at(answer.body, "error.message") or f"the platform answered HTTP {answer.status}"
        raise CommandError(str(said))
    return answer.body


def _message(text: str | None) -> str:
    try:
        is_piped = text == "-" or (text is None and not sys.stdin.isatty())
        message = sys.stdin.buffer.read().decode("utf-8-sig") if is_piped else text
    except UnicodeDecodeError:
        raise CommandError("standard input is not UTF-8 text") from None
    if not (message and message.strip()):
        raise CommandError("give a message, as an argument or on standard input")
    return message


def _parameter(pair: str) -> tuple[str, Json]:
    name, is_pair, text = pair.partition("=")
    if not is_pair:
        raise CommandError(f"--param must be NAME=VALUE, not {pair}")
    with suppress(ValueError):
        if isinstance(value := loads(text), str | int | float):
            return name, value
    return name, text
