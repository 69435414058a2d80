"""When a resource is next looked at."""

import random
import zlib

FIRST_RETRY, LONGEST_RETRY = 0.5, 30.0


def next_check(uid: str, interval: float, now: float) -> float:
    """Each resource has a fixed place in the interval, so neither a bulk apply nor a restart makes
    the checks come in a burst."""
    place = zlib.crc32(uid.encode()) / 2**32 * interval
    delay = (place - now) % interval
    # A timer may fire a moment early, and must not find the same place again.
    return delay if delay > 0.02 else delay + interval


def backoff(failures: int, interval: float) -> float:
    longest: float = min(FIRST_RETRY * 2 ** min(failures - 1, 16), LONGEST_RETRY, interval)
    return longest * random.uniform(0.5, 1)
