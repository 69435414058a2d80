"""Only the embedded platform pays for the libraries that run agents."""

import subprocess
import sys

import pytest

from hack.tools import program
from tests.support.documents import EXAMPLES

FOR_RUNS = {"agentpackage.runtime", "anthropic", "genai_prices", "mcp", "openai", "pydantic_ai"}
AGENTS = [EXAMPLES / "agents" / name for name in ("invoice-desk.yaml", "contract-reader.yaml")]
OPERATOR = "import agentpackage.cli.app, agentpackage.controller.operator"


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        pytest.param([program("agentpkg"), "--help"], "typer", id="help"),
        pytest.param([program("agentpkg"), "validate", *AGENTS], "pydantic", id="validate"),
        pytest.param(["-c", OPERATOR], "kopf", id="operator"),
    ],
)
def test_nothing_that_runs_agents_is_loaded(arguments, needed):
    command = [sys.executable, "-X", "importtime", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert needed in loaded
    assert not loaded & FOR_RUNS
