"""The Grafana dashboard, as a table of panels."""

from collections.abc import Iterator
from dataclasses import dataclass

from agentpackage.core.data import Json

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
CHOSEN = 'platform=~"$platform"'
# Not 404 or 409, which are ordinary answers.
FAILED = 'status=~"error|401|403|429|5.."'
# Five scrapes at the chart's interval. Grafana's $__rate_interval assumes one every 15 seconds.
WINDOW = "5m"
MOST = 20
GRID_WIDTH = 24
HEIGHTS = {"stat": 4, "table": 7, "bargauge": 7, "timeseries": 7}

# Each colour holds from its value upwards.
Colours = tuple[tuple[float | None, str], ...]
PLAIN: Colours = ((None, "blue"),)
ANY_IS_BAD: Colours = ((None, "green"), (1, "red"))
ANY_NEEDS_A_LOOK: Colours = ((None, "green"), (1, "orange"))
NONE_IS_BAD: Colours = ((None, "red"), (1, "green"))
NEAR_THE_CAP: Colours = ((None, "green"), (0.8, "orange"), (0.95, "red"))


@dataclass(frozen=True)
class Panel:
    title: str
    type: str
    query: str
    legend: str = ""
    colours: Colours = PLAIN
    unit: str = "short"


def _agents(gauge: str, value: int = 1) -> str:
    """One series for each, though two replicas report it while the lead changes hands."""
    series = f"agentpackage_resource_{gauge}{{{CHOSEN}}}"
    return f"group by (kind, resource_namespace, name) ({series} == {value})"


def _count(title: str, gauge: str, value: int, colours: Colours) -> Panel:
    """Zero only while there is a leader. Without one, nobody knows."""
    query = f"count({_agents(gauge, value)}) or 0 * max(agentpackage_leader == 1)"
    return Panel(title, "stat", query, colours=colours)


def _list(title: str, gauge: str) -> Panel:
    return Panel(title, "table", _top(_agents(gauge)))


def _top(query: str) -> str:
    return f"topk({MOST}, {query})"


def _by(labels: str, title: str, type: str, query: str, **look: Json) -> Panel:
    """`query` has BY where its grouping goes. The same labels make the legend."""
    legend = " ".join(f"{{{{{label}}}}}" for label in labels.split(", "))
    return Panel(title, type, query.replace("BY", f"by ({labels})"), legend, **look)


def _recent(counter: str) -> str:
    """A counter first appears at 1, which increase() misses. So a new one counts in full."""
    is_new = f"{counter} unless last_over_time({counter}[1h] offset {WINDOW})"
    return f"sum BY (({is_new}) or increase({counter}[{WINDOW}]))"


# A heading, or a line of panels, which share its width.
LINES: tuple[str | tuple[Panel, ...], ...] = (
    "Operator",
    (
        Panel("Leaders", "stat", "sum(agentpackage_leader) or vector(0)", colours=NONE_IS_BAD),
        _by(
            "platform",
            "Platforms ready",
            "stat",
            f"max BY (agentpackage_platform_ready{{{CHOSEN}}})",
            colours=NONE_IS_BAD,
            unit="bool_yes_no",
        ),
        _by(
            "platform",
            "Oldest check",
            "stat",
            f"max BY (agentpackage_oldest_check_age_seconds{{{CHOSEN}}})",
            unit="s",
        ),
    ),
    "Agents",
    (
        _count("Ready", "ready", 1, PLAIN),
        _count("Not ready", "ready", 0, ANY_NEEDS_A_LOOK),
        _count("Stalled", "stalled", 1, ANY_IS_BAD),
        _count("Awaiting approval", "awaiting_approval", 1, ANY_NEEDS_A_LOOK),
        _count("Drifted", "drifted", 1, ANY_NEEDS_A_LOOK),
        _count("Drifted and widened", "drift_widens", 1, ANY_IS_BAD),
        _count("Off", "running", 0, PLAIN),
        _count("Off without a stop", "off_without_stop", 1, ANY_NEEDS_A_LOOK),
    ),
    (
        _list("Which have widened", "drift_widens"),
        _list("Which are stalled", "stalled"),
        _list("Which await approval", "awaiting_approval"),
    ),
    "AgentStops, on all platforms",
    (
        _by("name", "Agents covered", "bargauge", _top("max BY (agentpackage_stop_matched)")),
        _by(
            "name",
            "May still run",
            "bargauge",
            _top("max BY (agentpackage_stop_still_running)"),
            colours=ANY_IS_BAD,
        ),
    ),
    "Queues and requests",
    (
        _by("lane", "Queue depth", "timeseries", f"sum BY (agentpackage_queue_depth{{{CHOSEN}}})"),
        Panel(
            "Queue wait, 95th percentile",
            "timeseries",
            "histogram_quantile(0.95, sum by (lane, le) "
            f"(rate(agentpackage_queue_wait_seconds_bucket{{{CHOSEN}}}[{WINDOW}])))",
            "{{lane}}",
            unit="s",
        ),
    ),
    (
        _by(
            "platform",
            "Platform requests",
            "timeseries",
            f"sum BY (rate(agentpackage_platform_requests_total{{{CHOSEN}}}[{WINDOW}]))",
            unit="reqps",
        ),
        _by(
            "platform, status",
            f"Platform errors in {WINDOW}",
            "timeseries",
            _recent(f"agentpackage_platform_requests_total{{{CHOSEN}, {FAILED}}}"),
        ),
    ),
    "Embedded platform",
    (
        _by("result", f"Runs ended in {WINDOW}", "timeseries", _recent("agentpackage_runs_total")),
        _by(
            "reason",
            f"Refusals in {WINDOW}",
            "timeseries",
            _recent("agentpackage_run_refusals_total"),
        ),
    ),
    (
        _by(
            "agent",
            "Spend today",
            "bargauge",
            _top('max BY (agentpackage_spend_usd{period="day"})'),
            unit="currencyUSD",
        ),
        _by(
            "agent, period",
            "Spend against cap",
            "bargauge",
            _top("max BY (agentpackage_spend_usd / (agentpackage_spend_cap_usd > 0))"),
            colours=NEAR_THE_CAP,
            unit="percentunit",
        ),
        _by(
            "agent, reason",
            "Delayed mail",
            "table",
            _top("group BY (agentpackage_mail_delayed == 1)"),
        ),
    ),
)


def dashboard(notice: str) -> Json:
    source = {"name": "datasource", "label": "Data source", "type": "datasource"}
    platform = {
        "name": "platform",
        "label": "AgentPlatform",
        "type": "query",
        "datasource": SOURCE,
        "query": "label_values(agentpackage_platform_ready, platform)",
        "refresh": 2,  # whenever the time range changes
        "multi": True,
        "includeAll": True,
        "allValue": ".*",
        "current": {"text": "All", "value": "$__all"},
    }
    return {
        "uid": "agentpackage",
        "title": "agentpackage",
        "description": notice,
        "schemaVersion": 39,
        "time": {"from": "now-3h", "to": "now"},
        "refresh": "1m",
        "templating": {"list": [{**source, "query": "prometheus"}, platform]},
        "panels": [{"id": number, **panel} for number, panel in enumerate(_laid_out(), 1)],
    }


def _laid_out() -> Iterator[Json]:
    top = 0
    for line in LINES:
        if isinstance(line, str):
            panels, height = [{"type": "row", "title": line}], 1
        else:
            panels, height = [_panel(panel) for panel in line], HEIGHTS[line[0].type]
        width = GRID_WIDTH // len(panels)
        for column, panel in enumerate(panels):
            yield {**panel, "gridPos": {"x": column * width, "y": top, "w": width, "h": height}}
        top += height


def _panel(panel: Panel) -> Json:
    # Only graphs ask for a range, and none of them reads a series for each resource.
    is_graph = panel.type == "timeseries"
    target = {"refId": "A", "expr": panel.query, "instant": not is_graph, "range": is_graph}
    steps = [{"value": value, "color": colour} for value, colour in panel.colours]
    field = {"unit": panel.unit, "min": 0, "thresholds": {"mode": "absolute", "steps": steps}}
    if panel.unit == "percentunit":
        field["max"] = 1
    own: Json = {"targets": [{**target, "legendFormat": panel.legend}]}
    if panel.type == "table":
        hidden = {"id": "organize", "options": {"excludeByName": {"Time": True, "Value": True}}}
        own = {"targets": [{**target, "format": "table"}], "transformations": [hidden]}
    elif panel.legend and not is_graph:
        # Grafana would leave out the name of a series that is alone.
        field["displayName"] = panel.legend.replace("{{", "${__field.labels.").replace("}}", "}")
    if panel.type == "bargauge":
        own["options"] = {"orientation": "horizontal", "displayMode": "basic"}
    head = {"type": panel.type, "title": panel.title, "datasource": SOURCE}
    return {**head, "fieldConfig": {"defaults": field, "overrides": []}, **own}
