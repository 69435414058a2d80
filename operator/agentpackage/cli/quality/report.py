"""`agentpkg report`."""

import csv
import sys
from datetime import UTC, datetime, timedelta
from typing import get_args

from agentpackage.cli.output import emit_json, note, say, table
from agentpackage.cli.platform.remote import Remote
from agentpackage.cli.runs.actions import body_of, refs_of
from agentpackage.core.data import Json
from agentpackage.core.kpis import DAYS, FEWEST, Metric
from agentpackage.core.text import csv_cell

KEYS = {
    "agent": ("namespace", "agentId"),
    "namespace": ("namespace",),
    "revision": ("namespace", "agentId", "revision", "version"),
    "day": ("day",),
}
HEADINGS = ("RUNS", "FAILED", "COST", "RESOLVED", "ESCALATED", "EDITED", "LATENCY", "TOOL ERRORS")
COUNTS, METRICS = ("runs", "failed", "cancelled", "costUsd"), get_args(Metric)


def query(
    name: str | None, namespace: str | None, by: str, first: datetime | None, last: datetime | None
) -> Json:
    last = last or datetime.now(UTC)
    first = first or last - timedelta(days=DAYS - 1)
    only = {"agentId": refs_of(name) if name else [], "namespace": [namespace] if namespace else []}
    return {"groupBy": by, "from": first.date().isoformat(), "to": last.date().isoformat(), **only}


def execute(remote: Remote, asked: Json, output: str) -> None:
    rows = body_of(remote.with_http(lambda http: http.get("v1/report", **asked)))["data"]
    keys, period = KEYS[asked["groupBy"]], f"{asked['from']} to {asked['to']}"
    if output == "json":
        emit_json({"from": asked["from"], "to": asked["to"], "rows": rows})
    elif output == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow([*keys, *COUNTS, *METRICS])
        for row in rows:
            names = (csv_cell(str(row.get(key, ""))) for key in keys)
            figures = (*(row[name] for name in COUNTS), *map(row["kpis"].get, METRICS))
            writer.writerow([*names, *(f"{v:.6f}" if type(v) is float else v for v in figures)])
    elif rows:
        headings = [key.removesuffix("Id").upper() for key in keys]
        cells = ([*(str(row.get(key, "-")) for key in keys), *_figures(row)] for row in rows)
        for number, text in enumerate(table([[*headings, *HEADINGS], *cells])):
            say(text, bold=not number)
        note(f"From {period}. A KPI needs {FEWEST} runs, approvals or calls.")
    else:
        note(f"No such run ended from {period}.")


def _figures(row: Json) -> list[str]:
    def shown(metric: str) -> str:
        if (value := row["kpis"].get(metric)) is None:
            return "-"
        return f"{value:.0%}" if metric.endswith("_rate") else f"{value:.1f} s"

    return [
        f"{row['runs']:,}",
        f"{row['failed']:,}",
        f"${row['costUsd']:,.4f}",
        *map(shown, METRICS),
    ]
