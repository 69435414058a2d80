"""npm version ranges, read as the platform reads them."""

import logging
import re
from collections.abc import Iterable
from functools import lru_cache

import nodesemver

# It logs a traceback for each invalid range.
logging.getLogger("nodesemver").setLevel(logging.WARNING)

# No real range is longer, and the parser's patterns are slow on very long input.
LONGEST = 256
# npm refuses these two, and node-semver does not: 1.x.2, and a number that JavaScript cannot hold.
_ALSO_INVALID = re.compile(r"(?<![\w.-])v?(\d+\.)?[xX*](\.[xX*])?\.\d|(?<![\w-])\d{17,}")


@lru_cache(maxsize=1024)
def is_valid(text: str) -> bool:
    if len(text) > LONGEST or not text.isascii() or _ALSO_INVALID.search(text):
        return False
    return nodesemver.valid_range(text, loose=False) is not None


def max_satisfying(versions: Iterable[str], wanted: str) -> str | None:
    known = [version for version in versions if nodesemver.valid(version, loose=False)]
    found: str | None = nodesemver.max_satisfying(known, wanted, loose=False)
    return found


def only_match(text: str) -> str | None:
    """The version that a range names exactly, if it does."""
    canonical = str(nodesemver.valid_range(text, loose=False))
    return canonical if re.fullmatch(r"\d+\.\d+\.\d+", canonical) else None


def latest(versions: Iterable[str]) -> str:
    """The highest version, prereleases included."""
    return str(nodesemver.rsort(list(versions), loose=True)[0])


def admits_more(one: str, other: str) -> bool:
    """Whether `one` matches a tool version that `other` does not.

    A tool's version is never a prerelease. So a match can only begin or end at a version that one
    of the two ranges names, or at the next patch after it, and trying those is enough.
    """
    return bool(_matching_edges(one, other) - _matching_edges(other, one))


@lru_cache(maxsize=256)
def _matching_edges(text: str, other: str) -> frozenset[str]:
    compiled = nodesemver.make_range(text, loose=False)
    bounds = " ".join(nodesemver.valid_range(one, loose=False) for one in (text, other))
    edges = {"0.0.0"} | {
        f"{major}.{minor}.{int(patch) + step}"
        for major, minor, patch in re.findall(r"(\d+)\.(\d+)\.(\d+)", bounds)
        for step in (0, 1)
    }
    return frozenset(e for e in edges if compiled.test(nodesemver.make_semver(e, loose=False)))
