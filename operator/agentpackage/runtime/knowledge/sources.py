"""What can be searched: a folder, or a few texts. Each has an index and a thread of its own, so
not even a ranking depends on a source that the agent does not have, and a large one holds up no
other."""

import asyncio
import base64
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from agentpackage.core.text import printable
from agentpackage.runtime.knowledge.passages import passages
from agentpackage.runtime.sandbox.files import LARGEST_FILE, UNKNOWN_KIND, File, Files
from agentpackage.runtime.sandbox.text import decoded
from agentpackage.runtime.store.fulltext import FullText, Passage

T = TypeVar("T")

MOST_FILES, LONGEST_TEXT, MOST_NAMED = 10_000, 4 * 2**20, 20
# A folder with more files than this is looked at only so often, and not at each search.
FEW_FILES, LOOK_AGAIN_SECONDS = 50, 5
# A search waits so long for new files to be read, and then says that some are left.
WAIT_SECONDS = 20


class Source:
    # What a passing source's embeddings count against.
    team: str | None = None

    def __init__(self, name: str, index: FullText) -> None:
        self.name, self._index, self._thread = name, index, ThreadPoolExecutor(1)
        # It goes up with each change.
        self.version, self.is_whole = 0, True

    async def do(self, work: Callable[[FullText], T]) -> T:
        try:
            return await asyncio.wrap_future(self._thread.submit(work, self._index))
        except FullText.WriteError as error:
            raise OSError(0, f"its index cannot be written: {error}") from None

    def close(self) -> None:
        self._thread.submit(self._index.close)
        self._thread.shutdown(wait=False)


class Texts(Source):
    def __init__(self, name: str, team: str) -> None:
        super().__init__(name, FullText(None))
        self.team = team

    async def fill(self, newest_first: Sequence[Passage]) -> None:
        def add(index: FullText) -> None:
            for age, passage in enumerate(newest_first):
                index.add(passage.file, "", -age, [passage], None)

        await self.do(add)


class Folder(Source):
    def __init__(self, name: str, path: Path, index: Path, files: Files) -> None:
        super().__init__(name, FullText(index))
        self._path, self._files, self._due = path, files, 0.0
        self._reading: asyncio.Task[None] | None = None

    async def refresh(self) -> list[str]:
        """It gives the files that are left out, each with why."""
        if self._reading is None or (self._reading.done() and time.monotonic() >= self._due):
            self._reading = asyncio.create_task(self._read_changes())
        reading = self._reading
        if not reading.done() and not (await asyncio.wait([reading], timeout=WAIT_SECONDS))[0]:
            return ["some files are still being read"]
        reading.result()
        faults = await self.do(lambda index: index.faults(MOST_NAMED + 1))
        return [*faults[:MOST_NAMED], *["further files are left out"] * (len(faults) > MOST_NAMED)]

    def close(self) -> None:
        if self._reading:
            self._reading.cancel()
        super().close()

    async def _read_changes(self) -> None:
        known, found = await self.do(lambda index: (index.stamps(), dict(_files(self._path))))
        if stale := [name for name in known if name not in found or found[name][0] != known[name]]:
            self.is_whole, self.version = False, self.version + 1
            await self.do(lambda index: index.remove(stale))
        for name, (stamp, changed, path) in found.items():
            if known.get(name) != stamp:
                self.is_whole = False
                await self._add(name, stamp, changed, path)
        self.is_whole, self.version = True, self.version + (not self.is_whole)
        self._due = time.monotonic() + LOOK_AGAIN_SECONDS * (len(found) > FEW_FILES)

    async def _add(self, name: str, stamp: str, changed: int, path: Path | str) -> None:
        text, fault = ("", path) if isinstance(path, str) else await self._text(name, path)
        await self.do(lambda index: index.add(name, stamp, changed, passages(name, text), fault))
        self.version += 1

    async def _text(self, name: str, path: Path) -> tuple[str, str | None]:
        """With why some or all of it is left out."""
        try:
            data = await asyncio.to_thread(path.read_bytes)
            if File(name, "", "").kind == "text":
                return decoded(data, None, errors="strict"), None
        except UnicodeDecodeError:
            return "", "is not UTF-8 text"
        except OSError as error:
            return "", f"cannot be read: {error.strerror}"
        file = File(name, "", base64.b64encode(data).decode())
        read = await self._files.read(
            f"the folder {self.name}", file, LONGEST_TEXT, as_records=True
        )
        return read.get("text", ""), read.get("error", read.get("left_out"))


def _files(folder: Path) -> Iterator[tuple[str, tuple[str, int, Path | str]]]:
    """Each by its name, with a stamp, when it changed, and its path or why it is not read.

    A mounted ConfigMap's files are links into a hidden folder. No link may lead outside.
    """
    root, count, seen = folder.resolve(strict=True), 0, set()
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(root, onerror=unreadable.append, followlinks=True):
        if (real := Path(parent).resolve()) in seen or not real.is_relative_to(root):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = [name for name in folders if not name.startswith(".")]
        # Office keeps a `~$` file beside each one that is open.
        for path in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            if (count := count + 1) > MOST_FILES:
                raise OSError(0, f"it has more than {MOST_FILES:,} files")
            yield printable(str(path.relative_to(root))), _looked_at(path, root)
    for error in unreadable:
        if Path(error.filename) == root:
            raise error
        fault = f"cannot be read: {error.strerror}"
        yield printable(os.path.relpath(error.filename, root)), (fault, 0, fault)


def _looked_at(path: Path, root: Path) -> tuple[str, int, Path | str]:
    try:
        stat = path.stat()
        if not (path.is_file() and path.resolve().is_relative_to(root)):
            fault = "is not a file within the folder"
        elif File(path.name, "", "").kind in (None, "image"):
            fault = UNKNOWN_KIND
        elif stat.st_size > LARGEST_FILE:
            fault = f"is larger than {LARGEST_FILE >> 20} MiB"
        else:
            return f"{stat.st_ino} {stat.st_ctime_ns} {stat.st_size}", stat.st_mtime_ns, path
    except OSError as error:
        fault = f"cannot be read: {error.strerror}"
    return fault, 0, fault
