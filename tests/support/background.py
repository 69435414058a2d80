"""One event loop in a thread, so that tests can be plain functions."""

import asyncio
import itertools
import threading
from contextlib import contextmanager
from functools import cache


@cache
def _loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def run(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _loop()).result(60)


@contextmanager
def entered(manager):
    value = run(manager.__aenter__())
    try:
        yield value
    finally:
        run(manager.__aexit__(None, None, None))


class Blocking:
    """An object whose coroutine methods are called as plain ones."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return lambda *args, **options: run(getattr(self._target, name)(*args, **options))


@contextmanager
def repeating(act, pause):
    """Calls `act` with 0, 1, 2 and so on, for the length of the block."""
    ended = threading.Event()

    def loop():
        for serial in itertools.count():
            act(serial)
            if ended.wait(pause):
                return

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
