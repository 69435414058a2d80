"""One seeded run: users at work while things break, and then the invariants.

The seed fixes the choices that are made, but not how the processes interleave.
"""

import itertools
import json
import random
import time
from collections import Counter

from agentpackage.core.data import at
from agentpackage.resources import names
from agentpackage.resources.kinds import KINDS
from hack.processes import until
from tests.chaos.agents import DefinitionAgent, PackageAgent
from tests.chaos.world import world
from tests.support.backup import Backup
from tests.support.documents import edited
from tests.support.embedded import PACKAGES, route
from tests.support.hostile import HostileTeam
from tests.support.team import condition, reason

AGENTS = 12
STEP_SECONDS = 0.2
ACTS = {
    "edit": 8,
    "widen": 5,
    "approve": 12,
    "delete": 2,
    "console": 3,
    "halt": 1,
    "stop": 1,
    "start": 5,
    "replace": 2,
    "restore": 2,
}
FAULTS = {
    "lag": 2,
    "break_calls": 10,
    "lose_an_answer": 6,
    "kill_operator_after_a_write": 2,
    "kill_operator": 1,
    "expire_watches": 2,
}
FIRST_STEPS = 2 * AGENTS


class Run:
    def __init__(self, world, random):
        self.world, self.random, self.done = world, random, Counter()
        teams = world.team, world.unguarded_team
        mixes = itertools.product(("Correct", "Report"), teams, (PackageAgent, DefinitionAgent))
        self.agents = [
            kind(f"agent-{number}", world, team, {"onDrift": on_drift})
            for number, (on_drift, team, kind) in zip(range(AGENTS), itertools.cycle(mixes))
        ]

    def play(self, steps, is_long):
        # These take long, so each comes a set number of times.
        rare = ["kill_platform", "restart_api_server", "kill_operator_after_a_write"]
        rare += ["kill_platform", "silence_watches"] * is_long
        script = dict(
            zip(self.random.sample(range(FIRST_STEPS, steps), len(rare)), rare, strict=True)
        )
        for step in range(steps):
            self.world.tend()
            agent, act = self.random.choice(self.agents), self._pick(ACTS)
            self._act(agent, act)
            fault = self._pick(FAULTS) if self.random.random() < 0.2 else None
            if fault := script.get(step, fault):
                getattr(self.world, fault)()
                self.done[fault] += 1
            if step == steps // 3:
                self.world.refuse_requests(65 if is_long else 2)
            self._watch_invariants()
            time.sleep(STEP_SECONDS)
        until(lambda: self.world.tend() or not self.world.outage_ends, "the outage to end", 90)
        self.world.wire.heal()

    def settle(self):
        """With no help, each resource must come to a state that is true of its agent."""
        self._until(self._wrong_states)
        for agent in self.agents:
            if agent.handle and agent.handle.get():
                agent.is_halted = agent.halt_was_seen = False
                agent.handle.start()
                if reason(agent.handle.status) == "NotConverging":  # Do as its message says.
                    agent.handle.annotate(names.SYNC, "again")
                    self.done["overtaken"] += 1

        def not_yet_as_declared():
            for agent in (agent for agent in self.agents if agent.handle and agent.handle.get()):
                self._approve(agent)
                if (
                    not agent.is_as_declared()
                    or agent.handle.status.get("appliedVersion") != agent.version
                ):
                    yield agent.name, agent.handle.status

        self._until(not_yet_as_declared)
        self._check_nothing_was_lost()

    def _act(self, agent, act):
        resource = agent.handle and agent.handle.get()
        if resource is None:
            agent.handle = agent.team.own(agent.resource(), agent.declared()).create()
            act = "create"
        elif "deletionTimestamp" in resource["metadata"]:
            return
        else:
            getattr(self, f"_{act}")(agent)
        self.done[act] += 1

    def _edit(self, agent):
        agent.serial += 1
        agent.handle.edit(agent.declared())

    def _widen(self, agent):
        agent.cap += 1
        self._edit(agent)

    def _approve(self, agent):
        resource = agent.handle.get()
        is_current = resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
        if is_current and (plan := resource["status"].get("plan")) and not agent.is_halted:
            agent.approved_cap = agent.cap
            agent.handle.annotate(names.APPROVE, plan["id"])

    def _delete(self, agent):
        # Until its finalizer is back, a deletion is not seen by any operator.
        if agent.handle.get()["metadata"].get("finalizers") or not agent.was_replaced:
            agent.handle.delete(wait=False)
            agent.was_replaced = False

    def _replace(self, agent):
        """As `kubectl replace` does: the finalizer and the annotations go, and the status stays."""
        stored = agent.handle.get()
        if "applied" in stored["status"] and names.STOP not in str(
            stored["metadata"].get("annotations")
        ):
            bare = {"metadata.finalizers": None, "metadata.annotations": None}
            self.world.cluster.call("PUT", agent.handle.path, edited(stored, bare))
            agent.was_replaced = True

    def _restore(self, agent):
        """It comes back with another uid and no status, while the operator is down."""
        stored = agent.handle.get()
        if at(stored, "status.record.revision") and "intent" not in stored["status"]:
            self.world.kill_operator()
            backup = Backup(agent.handle, agent.handle.get(), [])
            agent.handle.edit({"metadata.finalizers": None}).delete()
            backup.restore()

    def _console(self, agent):
        agent.edit_in_console()
        agent.console_edits.append(time.monotonic())

    def _halt(self, agent):
        resource = agent.handle.get()
        is_quiet = (
            at(condition(resource["status"]), "reason") == "Synced"
            and "plan" not in resource["status"]
        )
        if (
            is_quiet
            and agent.is_as_declared()
            and names.STOP not in str(resource["metadata"].get("annotations"))
        ):
            agent.halt()
            agent.is_halted = True

    def _stop(self, agent):
        agent.handle.stop()

    def _start(self, agent):
        try:
            agent.handle.start()
        except RuntimeError as error:
            # Until the finalizer is back, admission cannot tell a start from another replace.
            if not (agent.was_replaced and "a stop that the operator has yet to see" in str(error)):
                raise
            self.done["start refused"] += 1

    def _watch_invariants(self):
        statuses = {
            resource["metadata"]["name"]: resource["status"]
            for kind in KINDS
            for resource in self.world.listed(kind.api)
        }
        for agent in self.agents:
            status = statuses.get(agent.name, {})
            delivered = list(self.world.wire.delivered[agent.name])
            taken = {None, *(at(document, agent.version_path) for document in delivered)}
            assert status.get("appliedVersion") in taken, (
                f"{agent.name} names a version never taken"
            )
            if agent.is_guarded:
                caps = [at(document, agent.cap_path) for document in delivered]
                assert max(caps, default=0) <= agent.approved_cap, (
                    f"{agent.name} widened unapproved"
                )
            shown = json.dumps([status.get("drift"), condition(status)])
            if agent.is_halted and ("switched off" in shown or "spec.agent.isActive" in shown):
                self.done["halt seen"] += not agent.halt_was_seen
                agent.halt_was_seen = True
            assert not (agent.halt_was_seen and agent.live()), (
                f"the stop of {agent.name} was undone"
            )

    def _wrong_states(self):
        for agent in (agent for agent in self.agents if agent.handle):
            if not _is_right(agent, resource := agent.handle.get()):
                yield (
                    agent,
                    resource and (resource["metadata"].get("annotations"), resource["status"]),
                )

    def _check_nothing_was_lost(self):
        for name in self.world.witnesses:
            assert self.world.call("GET", f"{PACKAGES}/{name}/export").status == 200, (
                f"{name} was lost"
            )
        for name, documents in self.world.wire.acknowledged.items():
            for version in (document["version"] for document in documents if "id" in document):
                assert self.world.call("GET", route(name, "versions", version)).status == 200
        assert "exc_info" not in "".join(
            line
            for line in self.world.operator.log.read_text().splitlines()
            if '"agentpackage.' in line
        ), "a reconcile crashed"

    def _until(self, faults):
        def is_clean():
            self.world.tend()
            self._watch_invariants()
            return not list(faults())

        until(is_clean, lambda: f"these to come right: {list(faults())}", 120)

    def _pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]


def _is_right(agent, resource):
    if resource is None:
        return not agent.live()
    metadata, status = resource["metadata"], resource["status"]
    if "deletionTimestamp" in metadata or status["observedGeneration"] != metadata["generation"]:
        return False
    if names.STOP in metadata.get("annotations", {}):
        return reason(status) == "Stopped" and not agent.live()
    may_wait = agent.is_guarded or not agent.live()
    if reason(status) == "AwaitingApproval":
        return may_wait and not agent.is_as_declared()
    if reason(status) == "NotConverging":
        return agent.was_overtaken and not agent.is_as_declared()
    drifted = condition(status, "Drifted")["status"]
    if reason(status) != "Synced" or status["appliedVersion"] != agent.version:
        return False
    if agent.is_as_declared():
        return drifted == "False"
    return drifted == "True" and (may_wait or agent.sync["onDrift"] == "Report")


def run(folder, seed, steps, is_long):
    choices = random.Random(seed)
    with world(folder, random.Random(seed)) as made:
        story = Run(made, choices)
        with HostileTeam(made.unguarded_team).at_work(pause=4) as hostile:
            story.play(steps, is_long)
            story.settle()
        return story.done + Counter({f"hostile {k}": n for k, n in hostile.admitted.items()})
