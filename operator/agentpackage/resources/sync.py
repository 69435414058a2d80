"""`spec.sync`: how the operator treats one agent. It is never sent to a platform."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from agentpackage.core.model import Matches, Model, fields, refusal
from agentpackage.core.text import summary
from agentpackage.core.validation import did_you_mean
from agentpackage.outermind.document import Package

# From the most lenient to the strictest.
Approval = Literal["Never", "Widening", "Always"]

MOST_HISTORY = 20

ObjectName = Annotated[
    str,
    Field(max_length=253),
    Matches(
        "[a-z0-9]([a-z0-9.-]*[a-z0-9])?",
        "must be the name of a Kubernetes object: lowercase letters, digits, dots and hyphens",
    ),
]

IGNORABLE = (
    "spec.package.version",
    "spec.package.description",
    *(path for path in fields(Package) if path.startswith("spec.")),
)


def strictest(*approvals: Approval) -> Approval:
    return max(approvals, key=get_args(Approval).index)


def _ignorable(path: str) -> str:
    if path not in IGNORABLE:
        raise refusal(f"{summary(path)} is not a field to ignore{did_you_mean(path, IGNORABLE)}")
    return path


class Sync(Model):
    platform: ObjectName = Field("default", description="The AgentPlatform. It cannot change.")
    on_drift: Literal["Report", "Correct"] = Field(
        "Report", description="Whether an edit made on the platform is only reported, or put back."
    )
    on_delete: Literal["Deactivate", "Orphan"] = Field(
        "Deactivate", description="Whether deleting this resource switches the agent off."
    )
    approval: Approval = Field(
        "Never",
        description="Raises the AgentPlatform's `approval` for this agent. It never lowers it.",
    )
    suspend: bool = Field(False, description="Leaves the platform alone, except for a stop.")
    history_limit: int = Field(
        5, ge=1, le=MOST_HISTORY, description="How many AgentRevisions are kept."
    )

    def ignored(self) -> list[str]:
        return []


class PackageSync(Sync):
    ignore: list[
        Annotated[str, AfterValidator(_ignorable), Field(json_schema_extra={"enum": [*IGNORABLE]})]
    ] = Field([], description="Paths whose live value is kept and is not drift.")

    def ignored(self) -> list[str]:
        return self.ignore
