"""The process behind `sandbox`. It reads one job from each line, and answers with one line."""

import json
import resource
import signal
import sys
from collections.abc import Callable

from agentpackage.core.data import Json
from agentpackage.runtime.mail.letter import read
from agentpackage.runtime.rendering import render
from agentpackage.runtime.schemas import check_arguments, check_output

MOST_BYTES = 192 * 2**20
# The platform kills a slow job sooner. This ends one that has outlived the platform.
LAST_RESORT_SECONDS = 10


JOBS: dict[str, Callable[..., Json]] = {
    "render": render,
    "check": check_output,
    "arguments": check_arguments,
    "mail": read,
}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    print(flush=True)  # Tells the platform that the imports are done.
    for request in sys.stdin:
        job, arguments = json.loads(request)
        signal.alarm(LAST_RESORT_SECONDS)
        try:
            answer = JOBS[job](**arguments)
        except Exception as error:
            answer = {"error": f"it failed with {type(error).__name__}"}
        signal.alarm(0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
