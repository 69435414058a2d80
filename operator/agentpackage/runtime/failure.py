"""Why a run ended without an answer, or never started. The codes are Kindgi's where it has one."""

from collections.abc import Sequence

from agentpackage.core.data import Json
from agentpackage.core.problem import Problem
from agentpackage.core.text import line

NO_MODELS = (
    "this platform runs no agents; give it an AgentModel, or `models` in its tenant file, "
    "and leave `runs.enabled` on"
)


class RunError(Exception):
    def __init__(self, code: str, message: str, **details: Json) -> None:
        super().__init__(line(message, 1000))
        self.code, self.details = code, details

    def wire(self) -> dict[str, Json]:
        return {"code": self.code, "message": str(self), "details": self.details}


def cannot_run(problems: Sequence[Problem]) -> RunError:
    issues = [problem.wire() for problem in problems]
    return RunError("run-refused", "; ".join(map(str, problems)), issues=issues)


def over_budget(kind: str, limit: float, message: str) -> RunError:
    return RunError("budget-exceeded", message, kind=kind, limit=limit)


def stopped() -> RunError:
    return RunError("agent-stopped", "the agent is switched off")
