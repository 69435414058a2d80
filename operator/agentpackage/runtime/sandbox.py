"""A second process for evaluating untrusted input: a template, a schema, or a mail.

Each can be made to take all the time or memory there is. Here that fails only its own run.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

from agentpackage.core.data import Json
from agentpackage.core.fairness import FairLock

LONGEST_ANSWER = 16 * 2**20


class Sandbox:
    def __init__(self, seconds: int = 3) -> None:
        self._seconds = seconds
        self._process: Process | None = None
        self._turns = FairLock()

    async def call(self, agent: str, job: str, **arguments: Json) -> dict[str, Json]:
        """One of the jobs in `sandbox_worker`. The answer has `error` if it failed."""
        async with self._turns.held_by(agent):
            try:
                process = self._process or await self._start()
                assert process.stdin
                assert process.stdout
                process.stdin.write(json.dumps([job, arguments]).encode() + b"\n")
                async with asyncio.timeout(self._seconds):
                    answer: dict[str, Json] = json.loads(await process.stdout.readline())
            except (TimeoutError, ValueError, OSError):
                await self.aclose()
                return {"error": f"it took more than {self._seconds} seconds, or too much memory"}
            except asyncio.CancelledError:  # Its answer must not reach the next caller.
                await self.aclose()
                raise
        return answer

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _start(self) -> Process:
        command = sys.executable, "-P", "-m", "agentpackage.runtime.sandbox_worker"
        self._process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, limit=LONGEST_ANSWER, start_new_session=True
        )
        assert self._process.stdout
        await self._process.stdout.readline()  # Its start does not count against a job's time.
        return self._process
