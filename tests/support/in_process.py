"""Runs `agentpkg` in this process, for tests that run it hundreds of times."""

import io
import json
from contextlib import redirect_stdout
from unittest.mock import patch

import typer

from agentpackage.cli.app import app
from agentpackage.cli.output import COULD_NOT_RUN, CommandError

COMMAND = typer.main.get_command(app)


def run(*arguments):
    """The exit status, and what was printed or else the error. Any other exception is raised."""
    nothing = io.TextIOWrapper(io.BytesIO())
    try:
        with redirect_stdout(io.StringIO()) as printed, patch("sys.stdin", nothing):
            status = COMMAND.main(list(map(str, arguments)), "agentpkg", standalone_mode=False)
    except CommandError as error:
        return COULD_NOT_RUN, str(error)
    return status, printed.getvalue()


def findings(*arguments):
    return json.loads(run("validate", *arguments, "-o", "json")[1])
