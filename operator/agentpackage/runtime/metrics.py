"""Runs, spend against its cap, and refusals."""

from collections.abc import Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily

from agentpackage.outermind.document import Package
from agentpackage.runtime.database import Database
from agentpackage.runtime.directory import Directory
from agentpackage.runtime.ledger import UNITS, Ledger

disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    def __init__(self, db: Database, ledger: Ledger, directory: Directory) -> None:
        self._db, self._ledger, self._directory = db, ledger, directory
        self._registry = CollectorRegistry()
        self.runs = Counter(
            "agentpackage_runs_total",
            "Runs that ended.",
            ["agent", "result"],
            registry=self._registry,
        )
        self.refusals = Counter(
            "agentpackage_run_refusals_total",
            "Calls and runs that a limit refused.",
            ["agent", "reason"],
            registry=self._registry,
        )
        self.mail_delayed = Gauge(
            "agentpackage_mail_delayed",
            "1 while a mailbox's new mail is not taken.",
            ["agent", "reason"],
            registry=self._registry,
        )
        self._registry.register(self)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        runs = GaugeMetricFamily("agentpackage_runs_open", "Not ended.", labels=["agent", "status"])
        query = "SELECT agent, status, count(*) FROM runs WHERE ended IS NULL GROUP BY 1, 2"
        for *labels, number in self._db.execute(query):
            runs.add_metric(labels, number)
        labels = ["agent", "period"]
        spent = GaugeMetricFamily("agentpackage_spend_usd", "Spent or reserved.", labels=labels)
        caps = GaugeMetricFamily("agentpackage_spend_cap_usd", "A package's cap.", labels=labels)
        query = "SELECT DISTINCT agent FROM spend WHERE day >= date('now', 'start of month')"
        for (ref,) in self._db.execute(query).fetchall():
            for period, amount in self._ledger.spent(ref).items():
                spent.add_metric([ref, period], amount / UNITS)
            if (agent := self._directory.agent(ref)) and isinstance(agent.doc, Package):
                declared = agent.doc.spec.agent.limits
                caps.add_metric([ref, "day"], declared.max_daily_usage_cost)
                caps.add_metric([ref, "month"], declared.max_monthly_usage_cost)
        yield from (runs, spent, caps)
