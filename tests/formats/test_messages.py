"""What an author is told, and that no input makes validation itself fail."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentpackage.core.data import objects
from agentpackage.core.text import printable, summary
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.outermind.kind import PACKAGES
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import DEFINITION_KIND, PACKAGE_KIND, object_name
from agentpackage.resources.platform import parse_platform
from tests.support.documents import (
    FULL_DEFINITION,
    FULL_PACKAGE,
    FULL_PLATFORM,
    definition,
    edited,
    package,
    package_resource,
    parsed,
)

LANGUAGE = {"name": "language", "type": "string"}
DAILY = {"cron": "0 7 * * *", "message": "Go."}


def told(problems):
    return sorted(map(str, problems))


def test_every_problem_is_reported_at_once():
    edits = {
        "metadata.version": 1,
        "spec.agent.limits.maxDailyUsageCost": "10",
        "spec.agent.outbound": {"emial": "none"},
        "spec.tools.grant": ["a", "a"],
    }
    assert told(PACKAGES.parse(package(edits))) == [
        "metadata.version: must be a string, but is read as a number; put quotes around it",
        'spec.agent.limits.maxDailyUsageCost: must be a number, not "10"',
        "spec.agent.outbound.emial: is not a known field; did you mean email?",
        "spec.tools.grant[1]: a is listed twice",
    ]


def test_the_api_version_is_judged_before_the_kind():
    [problem] = PACKAGES.parse(package({"apiVersion": "v1", "kind": "Agent", "typo": 1}))
    assert problem.code == "unsupported_api_version"


def test_a_tenant_id_is_found_inside_an_open_object():
    [problem] = PACKAGES.parse(package({"spec.mailbox.processingRules": {"a": [{"TENANTID": 1}]}}))
    assert (problem.code, problem.path) == (
        "tenant_id_not_permitted_in_body",
        "spec.mailbox.processingRules.a[0].TENANTID",
    )


def test_a_tool_written_as_a_string_is_shown_the_right_form():
    [problem] = DEFINITIONS.parse(definition({"tools": ["legal.fetch"]}))
    assert "{id: legal.fetch, version: ^1.0.0}" in problem.message


def test_a_resource_is_told_of_its_own_paths_and_fields():
    edits = {
        "spec.package.version": None,
        "spec.synk": {},
        "spec.sync.ignore": ["spec.agent.limit"],
        "sepc": {},
    }
    assert told(AgentResource(PACKAGE_KIND, package_resource(edits)).parse()) == [
        "sepc: is not a known field; did you mean spec?",
        "spec.package.version: is required",
        "spec.sync.ignore[0]: spec.agent.limit is not a field to ignore; "
        "did you mean spec.agent.limits?",
        "spec.synk: is not a known field; did you mean sync?",
    ]


def test_a_name_that_comes_from_the_resource_is_blamed_on_it():
    resource = AgentResource(PACKAGE_KIND, package_resource({"metadata.name": "invoice.desk"}))
    assert [problem.path for problem in resource.parse()] == ["metadata.name"]


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({"instructions": "{% if tone %}Be {{ tone }}.{% endif %}"}, "undeclared_variable"),
        (
            {"parameters": [{"name": "language", "type": "number", "default": True}]},
            "default_of_wrong_type",
        ),
        ({"parameters": [LANGUAGE], "runtime.schedules": [DAILY]}, "missing_parameter"),
        ({"parameters": [LANGUAGE | {"default": "de"}], "runtime.schedules": [DAILY]}, None),
        (
            {
                "parameters": [LANGUAGE],
                "runtime.schedules": [DAILY | {"parameters": {"language": "de"}}],
            },
            None,
        ),
        ({"conversationPolicy.autoCloseAfterInactiveSeconds": 60}, "field_retired"),
        (
            {"instructions": "{% for x in input.rows %}{{ x }} {{ today }}{% endfor %}"},
            None,
        ),
    ],
)
def test_what_would_cost_a_run_is_a_warning(edit, code):
    assert [w.code for w in DEFINITIONS.warnings(parsed(definition(edit)), None)] == [code] * bool(
        code
    )


def test_a_remote_reference_is_refused_and_not_fetched(proxy):
    [problem] = DEFINITIONS.parse(definition({"output.schema": {"$ref": f"{proxy.url}/schema"}}))
    assert (problem.path, proxy.seen) == ("output.schema.$ref", [])


@pytest.mark.parametrize(
    ("url", "is_taken"),
    [
        ("https://agents.example.com/api", True),
        ("http://localhost:8480", True),
        ("http://[::1]:8480", True),
        ("http://platform.agents.svc.cluster.local", True),
        ("http://agents.example.com", False),
        ("http://127.0.0.1.example.com", False),
        ("http://a.svc.example.com", False),
        ("https://user:key@example.com", False),
    ],
)
def test_plain_http_is_only_for_loopback_and_services(url, is_taken):
    assert (
        isinstance(parse_platform(edited(FULL_PLATFORM, {"spec.outermind.url": url})), list)
        != is_taken
    )


@pytest.mark.parametrize(
    ("test", "matching"),
    [
        ({"operator": "In", "values": ["a"]}, ["a"]),
        ({"operator": "NotIn", "values": ["a"]}, ["b", None]),
        ({"operator": "Exists"}, ["a", "b"]),
        ({"operator": "DoesNotExist"}, [None]),
    ],
)
def test_selectors_mean_what_they_do_in_kubernetes(test, matching):
    access = [{"namespaceSelector": {"matchExpressions": [{"key": "team", **test}]}}]
    spec = parse_platform(edited(FULL_PLATFORM, {"spec.access": access}))
    assert [
        team for team in ("a", "b", None) if spec.access_for({"team": team} if team else {})
    ] == matching


def test_an_empty_access_list_lets_nobody_in():
    assert parse_platform(edited(FULL_PLATFORM, {"spec.access": []})).access_for({}) is None


@pytest.mark.parametrize(
    ("resource", "parse"),
    [
        (FULL_PACKAGE, lambda raw: AgentResource(PACKAGE_KIND, raw).parse()),
        (FULL_DEFINITION, lambda raw: AgentResource(DEFINITION_KIND, raw).parse()),
        (FULL_PLATFORM, parse_platform),
    ],
    ids=["package", "definition", "platform"],
)
def test_any_value_anywhere_gives_a_document_or_problems(resource, parse):
    resource = edited(resource)
    for _, holder in list(objects(resource)):
        for key, kept in list(holder.items()):
            for value in (
                None,
                True,
                -1.5,
                10**400,
                "",
                "\ud800",
                [],
                [None],
                [[]],
                [{}],
                {},
                {"": {}},
            ):
                holder[key] = value
                assert parse(resource) != []
            holder[key] = kept


@given(st.text(max_size=300))
def test_any_text_becomes_printable_and_a_kubernetes_name(text):
    assert printable(text).isprintable()
    assert summary(text).isprintable()
    assert object_name(object_name(text)) == object_name(text)
