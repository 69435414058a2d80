"""Child processes that log to a file, and waiting for a condition."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_reservations: list[socket.socket] = []


def free_port() -> int:
    """A port that stays ours while its server restarts.

    It lies below the range of outgoing connections, and a UDP socket of the same number keeps other
    processes that call this from taking it.
    """
    for port in range(20000, 32768):
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            reservation.close()
        else:
            _reservations.append(reservation)
            return port
    raise OSError("no port is free")


def until(check: Callable[[], T | None], what: str | Callable[[], str], seconds: float = 45) -> T:
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what if isinstance(what, str) else what()}")
        time.sleep(pause := min(pause * 1.3, 0.25))
    return result


class Process:
    """It has a session of its own, so that Ctrl-C reaches only us, and we stop things in order."""

    def __init__(self, command: Sequence[str], log: Path, env: Mapping[str, str] = {}) -> None:
        self.command, self.log = list(command), log
        # Nothing of the user's own cluster or proxy may reach a child.
        passed_on = ("PATH", "LANG", "TMPDIR", "GOGC")
        inherited = {name: os.environ[name] for name in passed_on if name in os.environ}
        self.env = {**inherited, "HOME": str(log.parent), **env}
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        assert self._child
        return self._child.pid

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        assert not self.is_running
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_until(self, check: Callable[[], object], seconds: float = 90) -> None:
        until(lambda: not self.is_running or check(), lambda: self._story("to be ready"), seconds)
        if not self.is_running:
            raise ChildProcessError(self._story("has ended"))

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        if self._child is None:
            return None
        self._signal(how)
        try:
            return self._child.wait(15)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int | None:
        return self.stop(signal.SIGKILL)

    def crashes(self, since: int = 0) -> list[object]:
        """The records with a traceback in a JSON log, from that byte on."""
        records = map(json.loads, self.log.read_bytes()[since:].splitlines())
        return [record for record in records if "exc_info" in record]

    def _signal(self, how: signal.Signals) -> None:
        assert self._child
        self._child.send_signal(how)

    def _story(self, what: str) -> str:
        return (
            f"{self.log.stem} {what}. Its log ends:\n{self.log.read_text(errors='replace')[-3000:]}"
        )
