"""Logging for the servers: one line for each record, and nothing while nothing changes."""

import logging
import sys

from pythonjsonlogger.json import JsonFormatter


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        subject = f"{record.resource}: " if hasattr(record, "resource") else ""
        return (
            f"{self.formatTime(record, '%H:%M:%S')} {record.levelname:7} {subject}{record.message}"
        )


def configure(level: str, style: str | None) -> None:
    handler = logging.StreamHandler()
    if style == "text" or (style is None and sys.stderr.isatty()):
        handler.setFormatter(_TextFormatter())
    else:
        renamed = {"levelname": "level", "name": "logger"}
        fields = ["levelname", "name", "message"]
        handler.setFormatter(JsonFormatter(fields, rename_fields=renamed, timestamp="time"))
    # The libraries stay at WARNING even when debugging, since they would log headers and bodies.
    logging.basicConfig(
        level=max(logging.WARNING, logging.getLevelName(level.upper())), handlers=[handler]
    )
    logging.getLogger("agentpackage").setLevel(level.upper())
    logging.captureWarnings(True)
