"""`agentpkg init`: a first manifest, which grants as little as its kind allows."""

import json
import re
from pathlib import Path
from string import Template

from agentpackage.cli.files.schemas import json_schema
from agentpackage.cli.output import CommandError, note, say, write_new
from agentpackage.core.text import summary
from agentpackage.manifests import yaml_text
from agentpackage.outermind.document import NAME_FORM, NAME_PATTERN
from agentpackage.resources.kinds import file_name, object_name

# Hidden, so that kubectl, Argo CD and our own commands pass over it.
SCHEMAS = ".schemas"

HEAD = """\
# yaml-language-server: $$schema=$schema
"""
PACKAGE = """\
apiVersion: provisioning.outermind.ai/v1
kind: AgentPackage
metadata:
  name: $resource
spec:
  package:
    version: 0.1.0
  agent:
    friendlyName: $title
    description: $description
    instructions: |
      Answer briefly. If you do not know, say so.
    # The person who answers for it. The platform must know the address.
    $supervisor
    # none, internal or any. Left out, each would be internal.
    outbound: {email: none, teams: none, slack: none}
    # In dollars. Left out, they would be 25 and 500.
    limits: {maxDailyUsageCost: 1, maxMonthlyUsageCost: 10}
    # Wider, in order: approve_all, auto_low, auto_medium, full.
    autonomy: {level: investigate_only}
$sme\
  tools:
    grant: []  # `agentpkg catalog` lists the names
  # To search them, it needs the tool search_knowledge_base.
  knowledgeSources: []  # such as {kind: existingRef, name: Supplier Terms}
  # Who is asked before it acts, once its autonomy lets it act.
  # escalation: {reviewPolicy: approval_queue}
"""
SME = """\
    # It is a subject matter expert: other agents call it as the tool sme_$name.
    sme:
      enabled: true
      escalationContact: $address
      knowledgeAccessLevel: own
      maxNestingDepth: 1
      invocationPolicy:
        mode: explicit_callers
        callerRefs: []  # such as {name: invoice-desk, effect: allow}
  # A new SME needs all five of these.
  designEvidence:
    purpose: Give other agents one consistent answer on its subject.
    objectives: [Name the source of each answer]
    boundaries: [Never guess]
    successMeasures: [Its answers are seldom overturned]
    kpis:
      - {metric: escalation_rate, target: 0.1, direction: minimize}
"""
DEFINITION = """\
apiVersion: agentpackage.dev/v1
kind: AgentDefinition
metadata:
  name: $resource
spec:
  id: $id
  # A published version never changes, so raise this with each edit.
  version: 0.1.0
  name: $title
  instructions: |
    Answer briefly. If you do not know, say so.
  capabilities:
    - needs: []  # what it needs of a model, such as {feature: tool-use}
  tools: []  # such as {id: legal.fetch-contract, version: 1.2.0}; see `agentpkg catalog`
  retrieval: []
  guardrails: []
  conversationPolicy:
    hitl:
      tools: {default: always_ask}  # wider: ask_on_first_use, never_ask
  # For each turn. With no maxCostUsd there would be no cap.
  budget: {maxSteps: 4, maxCostUsd: 0.05, maxWallMs: 30000}
"""
TAIL = """\
  # A change that gives the agent more authority waits for a person. This makes every change wait.
  # sync: {approval: Always}
"""
# The embedded platform knows this address, as it is installed.
EXAMPLE_SUPERVISOR = "controller@example.com"


def execute(name: str, kind: str, folder: Path, supervisor: str | None) -> None:
    if kind != "definition" and not re.fullmatch(NAME_PATTERN, name):
        raise CommandError(f"the name must be {NAME_FORM}, not {summary(name)}")
    if not (re.search(r"\w", name) and name.isprintable() and len(name) <= 200):
        raise CommandError("the name must be up to 200 printable characters, with a letter in it")
    if supervisor is not None and (
        kind == "definition" or not re.fullmatch(r"\S+@\S+", supervisor)
    ):
        raise CommandError("--supervisor takes a mail address, for a package or an SME")
    word = "definition" if kind == "definition" else "package"
    schema, file = f"{SCHEMAS}/{word}.json", folder / file_name(word, object_name(name))
    write_new(file, _manifest(name, kind, schema, supervisor))
    write_new(folder / schema, json.dumps(json_schema(word), indent=2) + "\n", replaces=True)
    say(f"Wrote {file}, and {folder / schema} for your editor.")
    note(f"Edit it, and then: agentpkg validate {file} && kubectl apply --server-side -f {file}")


def _manifest(name: str, kind: str, schema: str, supervisor: str | None) -> str:
    address = yaml_text.scalar(supervisor or EXAMPLE_SUPERVISOR)
    is_named = supervisor or kind == "sme"
    about = "Say here what it knows, in 80 characters or more. Other agents find it by this text."
    text = HEAD + (DEFINITION if kind == "definition" else PACKAGE) + TAIL
    if kind != "definition" and object_name(name) != name:
        text = text.replace("  package:\n", "  package:\n    name: $id\n")
    return Template(text).substitute(
        schema=schema,
        id=yaml_text.scalar(name),
        resource=yaml_text.scalar(object_name(name)),
        title=yaml_text.scalar(" ".join(re.findall(r"\w+", name)).title()),
        description=about if kind == "sme" else "Say here what it is for.",
        supervisor=f"{'' if is_named else '# '}supervisorEmail: {address}",
        sme=Template(SME).substitute(name=name, address=address) if kind == "sme" else "",
    )
