"""Everything that commands print. Text from files and platforms cannot act on the terminal."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import typer

from agentpackage.core.data import Json
from agentpackage.core.text import printable

T = TypeVar("T")

FINE, FINDINGS, COULD_NOT_RUN = 0, 1, 2


class CommandError(Exception):
    """The command could not run. Its message is shown with no traceback."""


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    text = printable(text)
    if (colour or bold) and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=colour, bold=bold or None)  # echo takes it off again in a pipe
    typer.echo(text, err=err)


def note(text: str, colour: str | None = None) -> None:
    """For the person, and not for a program that reads the output."""
    say(text, colour, err=True)


def emit_json(value: Json) -> None:
    typer.echo(json.dumps(value, indent=2))


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [indent + "   ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def write_new(file: Path, text: str, *, replaces: bool = False) -> None:
    """Refuses to overwrite a file that has other content, unless `replaces` is set."""
    try:
        if not replaces and file.exists() and file.read_bytes() not in (b"", text.encode()):
            raise CommandError(f"{file} exists already, and is left as it is")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    except OSError as error:
        raise CommandError(f"{file}: cannot be written: {str(error.strerror).lower()}") from None


@contextmanager
def counting(doing: str) -> Iterator[Callable[[], None]]:
    """Progress with no known end. It yields a function to call for each item."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    columns = SpinnerColumn(), doing, "{task.completed:,.0f}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as shown:
        yield partial(shown.advance, shown.add_task(doing, total=None))


def progress(items: Sequence[T], doing: str, *, from_count: int) -> Iterable[T]:
    if len(items) < from_count or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, doing, console=Console(stderr=True), transient=True)
