"""A definition's retrieval, where a folder of text can mean what Kindgi's memory means."""

from collections.abc import Iterator

from agentpackage.core.data import join
from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.kindgi.definition import Definition
from agentpackage.resources.run_settings import RunSettings
from agentpackage.runtime.limits import Retrieval

DEFAULT_RESULTS, MOST_RESULTS = 10, 100


def planned(
    definition: Definition, project: str | None, settings: RunSettings
) -> Iterator[Retrieval | Problem]:
    for index, intent in enumerate(definition.retrieval):
        path = join("retrieval", index)
        if intent.source == "conversations":
            yield _refused(join(path, "source"), "conversations are not searched")
        elif intent.scope not in ("tenant", "same-project"):
            yield _refused(join(path, "scope"), "facts belong to the tenant, or to a project")
        elif intent.mode == "semantic":  # With no embeddings, Kindgi too takes `both` as `keyword`.
            yield _refused(join(path, "mode"), "facts are searched only by keyword")
        else:
            owners = {project, None} if intent.scope == "tenant" else {project}
            most = min(intent.limit or DEFAULT_RESULTS, MOST_RESULTS)
            for place, kind in enumerate(intent.types or []):
                facts = settings.facts.get(kind)
                if facts and (facts.project and facts.project.lower()) in owners:
                    yield Retrieval(kind, facts.folder, most, intent.mode is not None)
                else:
                    why = f"the tenant file's facts have no {summary(kind)} in that scope"
                    yield _refused(join(path, "types", place), why)


def _refused(path: str, why: str) -> Problem:
    return Problem("cannot_be_enforced", path, f"cannot be enforced: {why}")
