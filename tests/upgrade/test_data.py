"""A data folder that the real 0.2.0 has worked in opens whole, and moves whole to Postgres."""

from contextlib import closing

import pytest

from agentpackage.core.data import without
from agentpackage.runtime.store.errors import StoreError
from hack.office import Office
from hack.post_office import PostOffice
from hack.processes import until
from hack.scripted_model import ScriptedModel, Turn, call
from hack.tools import ROOT
from tests.support.documents import SME
from tests.support.embedded import PACKAGES, route
from tests.support.mail import DESK, INVOICES, connect, letter, settled
from tests.support.runs import CLERK, READER, Runner, RunnerProcess

pytestmark = pytest.mark.slow
NEW_FIELDS = ("startedByKey", "origin", "isEditable", "mail", "exposedBy")

EXPERT = {
    "metadata.name": "expert",
    "spec.agent.instructions": "expert",
    "spec.agent.sme.invocationPolicy": {"mode": "all_internal_eligible"},
}
ASKER = {"metadata.name": "asker", "spec.tools.grant": ["sme_expert"]}
SPENT = f'agentpackage_spend_usd{{agent="{CLERK}",period="month"}}'


def script(request):
    if request.step:
        return Turn(f"Done after {len(request.messages)} messages.")
    if request.instructions.startswith("expert"):
        return call("pay_invoice", invoice="A-1", usd=40)
    if "sme_expert" in request.tools:
        return call("sme_expert", question="Pay A-1.")
    return call("reply_email", body="Soon.") if "reply_email" in request.tools else Turn("Read.")


def start_once(platform):
    body = {"agent": READER, "input": {"userMessage": "Ünï 😀", "input": {"a": [1]}}}
    return platform.call("POST", "/v1/runs", body, headers={"Idempotency-Key": "once"}).checked()


def everything(platform):
    paths = PACKAGES, f"{PACKAGES}/clerk/export", "/v1/approvals", route(READER, "promotions")
    return (
        [platform.call("GET", path).checked() for path in paths],
        platform.call("GET", route(READER, "versions?includeTombstoned=true")).checked(),
        [platform.shown(run) for run in platform.runs()],
        platform.metric(SPENT),
    )


def without_new_fields(value):
    if isinstance(value, dict):
        new = (*NEW_FIELDS, "input") if "userMessage" in value else NEW_FIELDS
        return {k: without_new_fields(v) for k, v in value.items() if k not in new}
    return list(map(without_new_fields, value)) if isinstance(value, list | tuple) else value


def test_all_that_it_stored_is_there_and_goes_on(tmp_path, database, agentpkg):
    with (
        ScriptedModel(script) as model,
        Office() as office,
        PostOffice(tmp_path / "post", [INVOICES]) as post,
    ):
        old = RunnerProcess(tmp_path / "platform", model.url, office.url)
        old.process.command[0] = str(ROOT / ".tools/0.2.0/.venv/bin/agentpkg")
        keys = [
            {**without(key, "name"), "scopes": [s for s in key["scopes"] if s != "agents.write"]}
            for key in old.tenant["keys"]
        ]
        old.edit_tenant({"runs": None, "keys": keys})
        connect(old, post)
        with closing(old.start()):
            old.clerk(SME, EXPERT)
            old.clerk(ASKER)
            old.clerk(DESK)
            old.reader()
            old.reader({"version": "1.1.0"})
            old.call(
                "POST",
                route(READER, "promotions"),
                {"scope": {"kind": "tenant"}, "version": "1.0.0"},
            ).checked()
            old.call("POST", route(READER, "versions", "1.1.0", "unregister")).checked()
            post.deliver(INVOICES, bytes(letter()))
            settled(old, 1)
            until(lambda: post.messages(INVOICES, which="SEEN"), "it to be marked as read")
            first, _ = start_once(old), old.run("package/asker")
            before = everything(old)

        if database:
            Runner(tmp_path / "early", model.url, office.url, database).start().close()
            done = agentpkg("database", "copy", "--data", old.data, "--to", database)
            assert (done.returncode, done.stdout.split()[1::2]) == (0, ["4", "4", "1", "1"])
            again = agentpkg("database", "copy", "--data", old.data, AGENTPKG_DATABASE=database)
            assert (again.returncode, "the target is not empty" in again.stderr) == (2, True)
            with pytest.raises(StoreError, match="was copied to Postgres"):
                Runner(tmp_path / "platform", model.url, office.url).start()
        new = Runner(tmp_path / "platform", model.url, office.url, database)
        connect(new, post)
        with closing(new.start()):
            assert without_new_fields(everything(new)) == without_new_fields(before)
            assert start_once(new)["id"] == first["id"]
            [totals] = new.call("GET", f"/v1/report?agentId={READER}").checked()["data"]
            assert (totals["runs"], totals["costUsd"]) == (1, first["usage"]["totalCostUsd"])
            assert len(new.runs("agentVersion=1.0.0")) == 4
            next_turn = new.run(READER, conversationId=first["agent"]["conversationId"])
            assert next_turn["output"]["response"]["content"] == "Done after 3 messages."
            [waiting] = new.runs("agentId=package/expert")
            new.decided(waiting)
            new.reaches({"id": waiting["parentRunId"]}, "completed")
            post.deliver(INVOICES, bytes(letter(Subject="A second one")))
            settled(new, 6)
        assert [sent.message["Subject"] for sent in post.sent] == [
            "Re: Invoice 4711",
            "Re: A second one",
        ]
        assert len(office.calls) == 1
