"""Help in a user's words. typer would add each value's Python type, and its range as a formula."""

import re
from typing import Any

from typer.core import TyperArgument, TyperCommand

_RANGE = re.compile(r"; [\d<=]*x[<>]=\d+(?=\])|\s+\[[\d<=]*x[<>]=\d+\]")


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                label, text = record[0], _RANGE.sub("", record[1])
                if isinstance(parameter, TyperArgument):
                    sections["Arguments"].append((label.split()[0], text))
                else:
                    sections["Options"].append((label, text))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
