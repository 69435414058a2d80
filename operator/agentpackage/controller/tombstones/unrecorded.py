"""Gives a tombstone to each agent that lacks one, by the revisions that its resource left.

Those are the agents whose resource was deleted under 0.2.0, or lost its finalizer and was deleted
while no operator ran.
"""

import asyncio
from collections import defaultdict

from agentpackage.controller.cache import Cache
from agentpackage.controller.index.entry import Claim
from agentpackage.controller.revisions import retention
from agentpackage.controller.revisions.store import RevisionStore
from agentpackage.controller.tombstones.store import Tombstones
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.core.validation import check_live
from agentpackage.kube.client import METADATA_ONLY, Kube
from agentpackage.resources.kinds import BY_NAME, KINDS
from agentpackage.resources.names import AGENT_REVISION
from agentpackage.resources.platform import Target, mailbox_key
from agentpackage.resources.revision import DEACTIVATED, Former, Owner, RevisionSpec, Stub, label_of
from agentpackage.resources.sync import MOST_HISTORY


class Unrecorded:
    def __init__(
        self, kube: Kube, cache: Cache, revisions: RevisionStore, tombstones: Tombstones
    ) -> None:
        self._kube, self._cache, self._revisions = kube, cache, revisions
        self._tombstones, self._lock, self._is_done = tombstones, asyncio.Lock(), False

    async def search(self) -> None:
        """Once in a term as leader, since a resource that goes during the term gets a tombstone."""
        async with self._lock:
            if not self._is_done:
                for history in await self._histories_without_resource():
                    await self._record(history)
                self._is_done = True

    async def _histories_without_resource(self) -> list[list[Stub]]:
        """The newest comes first, since its namespace had the agent last."""
        owned = {
            Owner(entry.namespace, entry.claim.kind, label_of(entry.name))
            for entry in self._cache.agents.values()
        }
        owned |= {Owner(t.namespace, t.kind, label_of(t.resource)) for t in self._tombstones}
        stubs: dict[Owner, list[Stub]] = defaultdict(list)
        async for raw in self._kube.items(AGENT_REVISION.path(), METADATA_ONLY):
            if (stub := Stub.of(raw)).is_history and stub.owner not in owned:
                stubs[stub.owner].append(stub)
        histories = map(retention.newest_first, stubs.values())
        return sorted(histories, key=lambda history: history[0].time, reverse=True)

    async def _record(self, history: list[Stub]) -> None:
        owner = history[0].owner
        last = await self._revisions.read(owner.namespace, history[0].name)
        # An admin may have deleted the tombstone since, and it must not come back.
        if not (last and last.applied) or last.left_tombstone:
            return
        claims = [Claim(owner.kind, name, last.applied.name) for name in self._platforms_of(last)]
        if not claims:
            return
        was_listed = self._tombstones.was_deactivated_earlier
        listed = [claim for claim in claims if await was_listed(claim, last.target)]
        claim, is_off = (listed or claims)[0], last.ending == DEACTIVATED
        former = Former.model_construct(
            namespace=owner.namespace,
            tenant=self._cache.tenant(claim.platform, last.target).name,
            may_start=is_off and bool(listed),
            mailboxes=await self._mailboxes(history),
        )
        tombstone = Tombstone.after(last, claim.platform, former)
        claimants = [entry for claim in claims for entry in self._cache.claimants(claim)]
        if any((e.namespace, e.name) == (owner.namespace, tombstone.resource) for e in claimants):
            return  # A restore has just brought it back.
        is_managed = any(entry.applied_to == last.target for entry in claimants)
        if not (is_managed or self._tombstones.find(claim.kind, claim.name, tombstone.tenant)):
            await self._tombstones.save(self._tombstones.put(tombstone))
        self._revisions.write(owner, last.as_gone(left_tombstone=True), MOST_HISTORY)

    async def _mailboxes(self, history: list[Stub]) -> list[str]:
        stub = retention.last_applied(history)
        if not (spec := stub and await self._revisions.read(stub.owner.namespace, stub.name)):
            return []
        kind = BY_NAME[spec.resource.kind]
        doc = check_live(kind.model, spec.document)
        address = None if isinstance(doc, list) else kind.format.mailbox(doc)
        return [mailbox_key(address)] if address else []

    def _platforms_of(self, revision: RevisionSpec) -> list[str]:
        """0.2.0 recorded only the URL. The likeliest comes first."""
        if revision.platform:
            return [revision.platform]
        url = Target.parse(revision.target).url
        return [
            name
            for name in sorted(self._cache.platforms, key=lambda name: (name != "default", name))
            if (spec := self._cache.spec(name))
            and any((end := kind.endpoint(spec)) and end.url == url for kind in KINDS)
        ]
