"""Runs `agentpkg` in this process, which saves most of a second of imports each time."""

import io
import json
import logging
import os
import threading
from contextlib import chdir, contextmanager, redirect_stdout
from functools import partial
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest
import typer

from agentpackage.cli.app import app, main
from agentpackage.cli.output import COULD_NOT_RUN, CommandError

COMMAND = typer.main.get_command(app)


def like_a_process(*arguments, stdin="", env, cwd):
    """What `subprocess.run` would give. An exception that would print a traceback is raised.

    The streams, the environment and the folder are the whole process's, so run one at a time.
    """
    arguments = list(map(str, arguments))
    given, out, err = _pipe(stdin), _pipe(), _pipe(errors="backslashreplace")
    with (
        patch.multiple("sys", stdin=given, stdout=out, stderr=err),
        patch.dict(os.environ, env, clear=True),
        chdir(cwd),
        _logging_to(err),
        patch("agentpackage.cli.app.app", partial(COMMAND.main, arguments, "agentpkg")),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    out.seek(0)
    err.seek(0)
    return CompletedProcess(arguments, ended.value.code, out.read(), err.read())


def _pipe(text="", errors="strict"):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", errors)


@contextmanager
def _logging_to(stream):
    """As Python does where logging is not set up. The test's own servers log from other threads."""
    handler, ours = logging.StreamHandler(stream), threading.get_ident()
    handler.setLevel(logging.WARNING)
    handler.addFilter(lambda record: record.thread == ours)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


def run(*arguments):
    """The exit status, and what was printed or else the error. Any other exception is raised.

    For tests with thousands of cases: it leaves the environment, the folder and logging alone.
    """
    nothing = io.TextIOWrapper(io.BytesIO())
    try:
        with redirect_stdout(io.StringIO()) as printed, patch("sys.stdin", nothing):
            status = COMMAND.main(list(map(str, arguments)), "agentpkg", standalone_mode=False)
    except CommandError as error:
        return COULD_NOT_RUN, str(error)
    return status, printed.getvalue()


def findings(*arguments):
    return json.loads(run("validate", *arguments, "-o", "json")[1])
