"""Times as text, in UTC. Each takes a Unix time, and without one gives the present."""

import time
from datetime import UTC, datetime
from typing import Literal

Precision = Literal["seconds", "milliseconds", "microseconds"]


def timestamp(precision: Precision, at: float | None = None) -> str:
    return _moment(at).isoformat(timespec=precision).replace("+00:00", "Z")


def day(at: float | None = None) -> str:
    return _moment(at).date().isoformat()


def days_ago(days: int) -> str:
    return day(time.time() - days * 24 * 3600)


def _moment(at: float | None) -> datetime:
    return datetime.fromtimestamp(time.time() if at is None else at, UTC)
