"""What `notify` tells of: a call that waits, a run that failed, and a cap that is nearly spent.

A channel has many readers, so news holds only an agent's name, a code and a link. Each piece has a
key, by which the same news is sent once, and an agent cannot flood a channel.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from agentpackage.core import clock
from agentpackage.resources.run_settings import PACKAGE_PREFIX, NotifyEvent
from agentpackage.runtime.directory import Directory
from agentpackage.runtime.store import approvals, runs, spend
from agentpackage.runtime.store.transaction import Transaction

NEARLY_SPENT = 0.8
# Of one agent's calls that wait, so many get a link each.
MOST_LINKS = 5
# Of an agent's further calls, and of its failures, one is told of in this time.
QUIET_SECONDS = 15 * 60


@dataclass(frozen=True)
class News:
    event: NotifyEvent
    agent: str
    key: str
    what: str
    # In the web app.
    path: str

    @property
    def text(self) -> str:
        """An author chooses the name, which must not become a mention or markup."""
        name = re.sub(r"[^A-Za-z0-9._-]", "-", self.agent.removeprefix(PACKAGE_PREFIX))
        return f"The agent {name[:100]} {self.what}."


def since(tx: Transaction, directory: Directory, time: float) -> Iterator[News]:
    for agent, approval, created, place in approvals.waiting_since(tx, time):
        if place <= MOST_LINKS:
            yield News("approval", agent, approval, "waits for an answer", f"/calls/{approval}")
        else:
            what = f"has over {MOST_LINKS} calls that wait for an answer"
            yield News("approval", agent, str(created // QUIET_SECONDS), what, "/")
    ended = runs.ended_since(tx, time)
    for agent, run, at, failure in ended:
        if failure:
            what = f"had a run that failed, with {failure['code']}"
            yield News("failure", agent, str(at // QUIET_SECONDS), what, f"/runs/{run}")
    for agent in {agent for agent, *_ in ended}:
        yield from _nearly_spent(tx, directory, agent)


def _nearly_spent(tx: Transaction, directory: Directory, ref: str) -> Iterator[News]:
    if (agent := directory.read(tx, ref)) is None:
        return
    account = spend.account(tx, ref, today := clock.day())
    for period, key, spent, cap in (
        ("day", today, account.day, agent.usd_per_day),
        ("month", today[:7], account.month, agent.usd_per_month),
    ):
        if cap and spent >= NEARLY_SPENT * cap * spend.UNITS:
            what = f"has used over {NEARLY_SPENT:.0%} of its cap for the {period}"
            yield News("cap", ref, f"{key} {cap}", what, f"/runs?{urlencode({'agent': ref})}")
