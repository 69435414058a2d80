from agentpackage import __version__
from hack.cluster import Cluster
from hack.generate import CHART, generated
from hack.tools import ROOT
from tests.support.documents import load


def test_generated_files_are_current():
    stale = [str(path.relative_to(ROOT)) for path, text in generated() if path.read_text() != text]
    assert stale == [], "run `make generate`"


def test_the_chart_has_the_codes_version():
    chart = load(CHART / "Chart.yaml")
    assert chart["version"] == chart["appVersion"] == __version__


def test_the_workflows_and_the_chart_pass_their_linters(tmp_path):
    tools = Cluster(tmp_path)
    workflows = sorted((ROOT / ".github" / "workflows").iterdir())
    actionlint = tools.run("actionlint", *workflows, check=False)
    assert actionlint.returncode == 0, actionlint.stdout + actionlint.stderr
    assert ", 0 chart(s) failed" in tools.run("helm", "lint", "--strict", CHART).stdout
