"""What the API server refuses, with no webhook, and that the operator catches the rest."""

import json

import pytest

from agentpackage.core.data import at, join, objects, put, within
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import DEFINITION_KIND, PACKAGE_KIND
from tests.support.documents import (
    FULL_DEFINITION,
    FULL_PACKAGE,
    FULL_PLATFORM,
    cases,
    edited,
    package_resource,
)
from tests.support.team import APIS

OPEN = ("metadata", "spec.mailbox.processingRules", "spec.capabilities", "spec.output.schema")
MAPS = ("overrides", "matchLabels")


def dry_run(cluster, resource):
    api = APIS[resource["kind"]]
    path = api.path(None if api.kind == "AgentPlatform" else "default")
    return cluster.call("POST", f"{path}?dryRun=All&fieldValidation=Ignore", resource)


@pytest.mark.parametrize(
    "resource", [FULL_PACKAGE, FULL_DEFINITION, FULL_PLATFORM], ids=lambda r: r["kind"]
)
def test_an_unknown_field_is_refused_by_path_at_every_level(cluster, resource):
    assert dry_run(cluster, resource).status == 201
    for path, holder in list(objects(resource)):
        if not any(within(path, inside) for inside in OPEN) and not path.endswith(MAPS):
            holder["typo"] = 1
            message = dry_run(cluster, resource).json.get("message", "")
            del holder["typo"]
            assert message.endswith(f"request: {join(path, 'typo')}: unknown field")


@pytest.mark.parametrize(
    "flags",
    [[], ["--server-side"], ["--validate=false"], ["--server-side", "--validate=false"]],
    ids=str,
)
def test_every_client_is_refused(cluster, flags):
    manifest = json.dumps(package_resource({"spec.agent.outbound": {"emial": "none"}}))
    done = cluster.run("kubectl", "apply", *flags, "-f", "-", stdin=manifest, check=False)
    assert "spec.agent.outbound.emial: unknown field" in done.stderr


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("spec.agent.limits", {"maxDailyUsageCost": None}, "must not be null"),
        ("spec.agent.outbound", {"email": None}, "null"),
        ("spec.agent.limits.maxDailyUsageCost", "10", "must be of type number"),
        ("spec.agent.limits.maxDailyUsageCost", -1, "greater than or equal to 0"),
        ("spec.tools.grant", ["search_*"], "should match"),
        ("spec.tools.grant", ["a", "a"], "[1]: is listed twice"),
        (
            "spec.knowledgeSources",
            [{"kind": "existingRef", "name": "a"}] * 2,
            "[1]: is listed twice",
        ),
        ("spec.sync.ignore", ["spec.agent.limit"], "Unsupported value"),
    ],
)
def test_a_bad_value_is_refused(cluster, path, value, words):
    message = dry_run(cluster, package_resource({path: value})).json["message"]
    assert path in message
    assert words in message


@pytest.mark.parametrize(
    ("kind", "name"),
    [(PACKAGE_KIND, "packages"), (DEFINITION_KIND, "definitions")],
    ids=["packages", "definitions"],
)
def test_no_valid_case_is_refused_and_no_invalid_one_is_stored_as_valid(cluster, kind, name):
    for case in cases(name):
        document = case["document"]
        is_whole = kind is DEFINITION_KIND or (
            document.keys() == {"apiVersion", "kind", "metadata", "spec"}
            and (document["apiVersion"], document["kind"]) == (kind.api.api_version, kind.api.kind)
            and isinstance(document["spec"], dict)
            and at(document, "metadata.name") is not None
        )
        if not is_whole:  # A resource cannot express this one.
            assert case["expect"] != "valid"
            continue
        reply = dry_run(cluster, put(kind.to_resource(document), "metadata.name", "case"))
        is_taken = reply.status == 201 and not isinstance(
            AgentResource(kind, reply.json).parse(), list
        )
        assert is_taken == (case["expect"] == "valid"), (case["name"], reply.data[:500])


def test_identity_cannot_change(team):
    desk, reader = team.package(), team.definition()
    for handle, patch in (
        (desk, {"package": {"name": "another"}}),
        (desk, {"sync": {"platform": "another"}}),
        (desk, {"sync": None}),
        (reader, {"id": "another"}),
    ):
        assert (
            "cannot change"
            in team.cluster.call("PATCH", handle.path, {"spec": patch}).json["message"]
        )
    desk.edit({"spec.package.name": "invoice-desk"}).becomes("Synced")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"spec.agent.outbound.emial": "none"}, "emial: unknown field"),
        ({"spec.package.name": "another"}, "cannot change"),
    ],
)
def test_a_forced_apply_of_what_a_policy_refuses_deletes_nothing(team, edit, words):
    desk = team.own(package_resource())
    team.cluster.kubectl("apply", "-f", "-", stdin=json.dumps(desk.manifest))
    desk.becomes("Synced")
    before, faulty = desk.get(), json.dumps(edited(desk.manifest, edit))
    done = team.cluster.run("kubectl", "apply", "--force", "-f", "-", stdin=faulty, check=False)
    assert words in done.stderr
    assert desk.get() == before


def test_a_null_is_forbidden_and_not_invalid(cluster):
    resource = package_resource({"spec.agent.limits": {"maxDailyUsageCost": None}})
    assert dry_run(cluster, resource).status == 403
