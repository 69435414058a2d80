import pytest

from agentpackage.core.data import within
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.outermind.kind import PACKAGES
from tests.support.documents import cases

CASES = [
    pytest.param(kind, case, id=f"{name}: {case['name']}")
    for name, kind in (("packages", PACKAGES), ("definitions", DEFINITIONS))
    for case in cases(name)
]


@pytest.mark.parametrize(("kind", "case"), CASES)
def test_a_case_gets_its_verdict(kind, case):
    result, expected = kind.parse(case["document"]), case["expect"]
    problems = result if isinstance(result, list) else []
    if expected == "valid":
        assert problems == []
    else:
        codes = {problem.code for problem in problems if within(problem.path, expected["path"])}
        assert expected["code"] in codes if "code" in expected else codes, problems
