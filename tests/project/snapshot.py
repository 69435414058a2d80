"""Stores what this version writes, for every later one to open. Run it once for each release."""

import ast
import json
import shutil
import tempfile
from pathlib import Path

from agentpackage import __version__
from agentpackage.embedded.store import FILE_NAME
from agentpackage.resources.crds import crds
from hack.generate import CHART
from hack.stack import local_stack
from hack.tools import ROOT
from tests.support.backup import OF_THE_SERVER
from tests.support.documents import DATA, EXAMPLES, edited, load
from tests.support.team import Handle

RELEASES = DATA / "releases"
# Stands for the platform's URL, which differs in each run.
URL = "http://platform.example.svc"


def public_names():
    """A line for each module: its name, then its public classes and functions."""
    for file in sorted((ROOT / "operator").rglob("*.py")):
        defined = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        nodes = [node for node in ast.parse(file.read_text()).body if isinstance(node, defined)]
        if names := [node.name for node in nodes if not node.name.startswith("_")]:
            module = ".".join(file.relative_to(ROOT / "operator").with_suffix("").parts)
            yield f"{module} {' '.join(names)}\n"


def snapshot(folder):
    with tempfile.TemporaryDirectory() as scratch, local_stack(Path(scratch)) as stack:
        stack.install()
        pods = stack.start()
        agents = [
            Handle(stack.cluster, edited(load(file), {"metadata.namespace": "default"})).create()
            for file in sorted((EXAMPLES / "agents").iterdir())
        ]
        for agent in agents:
            agent.becomes("Synced")
        agents[0].stop().becomes("Stopped")
        platform = json.loads(
            stack.cluster.kubectl("get", "agentplatform", "default", "-o", "json")
        )
        stored = [
            edited(found, OF_THE_SERVER) for found in (platform, *(agent.get() for agent in agents))
        ]
        for pod in pods:
            pod.stop()

        folder.mkdir(parents=True)
        text = json.dumps(stored, indent=1).replace(stack.platform_url, URL)
        (folder / "resources.json").write_text(text + "\n")
        (folder / "crds.json").write_text(json.dumps(crds()) + "\n")
        (folder / "names.txt").write_text("".join(public_names()))
        shutil.copy(CHART / "values.yaml", folder)
        shutil.copy(EXAMPLES / "tenant.yaml", folder)
        shutil.copy(Path(scratch, "claim-agentpackage-platform", FILE_NAME), folder)


if __name__ == "__main__":
    snapshot(RELEASES / __version__)
