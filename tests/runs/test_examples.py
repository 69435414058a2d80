"""The example agents run on the example tenant."""

import json

from agentpackage.core.data import put
from agentpackage.resources.kinds import DEFINITION_KIND, PACKAGE_KIND
from hack import demo_mail
from hack.scripted_model import Turn
from hack.tools import ROOT
from tests.support.documents import EXAMPLES, load
from tests.support.mail import INVOICES, settled

POLICY = "spec.agent.sme.invocationPolicy"


def test_no_field_of_an_example_is_refused_and_the_invoice_desk_does_its_job(platform, post, model):
    tenant = load(EXAMPLES / "tenant-with-models.yaml")
    (platform.file.parent / "knowledge").symlink_to(EXAMPLES / "knowledge")
    platform.edit_tenant({name: tenant[name] for name in ("knowledge", "facts", "guardrails")})
    refs = []
    for name in ("expense-expert", "invoice-desk", "claims-desk"):
        resource = load(EXAMPLES / "agents" / f"{name}.yaml")
        if name == "expense-expert":  # Looking up callerRefs is the operator's work.
            resource = put(resource, POLICY, {"mode": "all_internal_eligible"})
        platform.apply(PACKAGE_KIND.to_document(resource)).checked()
        refs.append(f"package/{name}")
    for name in ("contract-reader", "renewal-watch"):
        document = DEFINITION_KIND.to_document(load(EXAMPLES / "agents" / f"{name}.yaml"))
        platform.call("POST", "/v1/agents", {**document, "projectId": platform.project}).checked()
        refs.append(document["id"])
    model.says(Turn(json.dumps({"contracts": []})))

    assert len(refs) == len(list((EXAMPLES / "agents").iterdir()))
    assert {platform.run(ref)["status"] for ref in refs} == {"completed"}

    model.script = demo_mail.script
    demo_mail.send(ROOT / demo_mail.MAIL, post.smtp_port)

    assert {run["status"] for run in settled(platform, len(refs) + 2)} == {"completed"}
    [draft] = post.messages(INVOICES, "Drafts")
    assert "30 days after they arrive" in draft.get_content()
    assert "up to $60" in draft.get_content()
    assert [sent.sender for sent in post.sent] == ["billing@freight.example"]
