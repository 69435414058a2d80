"""Ways to run a container's command: from the image, or from this checkout in a sandbox."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from hack.tools import ROOT, program

TAG = "agentpackage:test"


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    is_read_only: bool

    def __str__(self) -> str:
        return f"{self.source}:{self.target}:{'ro' if self.is_read_only else 'rw'}"


@dataclass(frozen=True)
class Container:
    name: str
    env: dict[str, str]
    mounts: list[Mount]
    uid: int
    gid: int
    has_read_only_root: bool

    def flags(self) -> list[str]:
        """Those that Docker and buildah share."""
        return [
            f"--user={self.uid}:{self.gid}",
            *(f"--volume={mount}" for mount in self.mounts),
            *(f"--env={name}={value}" for name, value in self.env.items()),
        ]


class Engine(Protocol):
    """Containers share the host's network, where the API server is."""

    def entrypoint(self) -> list[str]: ...

    def command(self, container: Container, run: Sequence[str]) -> list[str]: ...


class Sandbox:
    """Needs no image. The root is the host's, but /etc is empty, so there is no passwd."""

    def entrypoint(self) -> list[str]:
        return [program("agentpkg")]

    def command(self, container: Container, run: Sequence[str]) -> list[str]:
        emptied = ("/etc", "/var")
        flags = ["--unshare-user", "--uid", container.uid, "--gid", container.gid]
        flags += ["--ro-bind" if container.has_read_only_root else "--bind", "/", "/"]
        flags += ["--dev", "/dev", "--die-with-parent", "--clearenv"]
        flags += [word for folder in emptied for word in ("--tmpfs", folder)]
        flags += ["--ro-bind-try", "/etc/ld.so.cache", "/etc/ld.so.cache"]
        for mount in container.mounts:
            flags += ["--ro-bind" if mount.is_read_only else "--bind", mount.source, mount.target]
        flags += [word for folder in emptied for word in ("--remount-ro", folder)]
        flags += [word for pair in container.env.items() for word in ("--setenv", *pair)]
        return [program("bwrap"), *map(str, flags), *run]


class Docker:
    def __init__(self, build_flags: Sequence[str], cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        subprocess.run(["docker", "build", *build_flags], check=True)

    def entrypoint(self) -> list[str]:
        return _output("docker", "inspect", '--format={{join .Config.Entrypoint " "}}', TAG).split()

    def command(self, container: Container, run: Sequence[str]) -> list[str]:
        name = f"--name={container.name}"
        remove = ["docker", "rm", "--force", container.name]
        self._cleanup.callback(subprocess.run, remove, capture_output=True)
        flags = [name, "--rm", "--network=host", "--cap-drop=ALL", *container.flags()]
        flags += [f"--read-only={container.has_read_only_root}", f"--entrypoint={run[0]}"]
        return ["docker", "run", *flags, TAG, *run[1:]]


class Buildah:
    """Needs no daemon, and keeps its storage in `folder`. It must run as root."""

    def __init__(self, build_flags: Sequence[str], folder: Path) -> None:
        storage = [f"--root={folder / 'root'}", f"--runroot={folder / 'run'}"]
        self._buildah = ["buildah", "--storage-driver=vfs", *storage]
        subprocess.run([*self._buildah, "build", "--isolation=chroot", *build_flags], check=True)
        self._working_copy = _output(*self._buildah, "from", TAG)
        self._root = Path(_output(*self._buildah, "mount", self._working_copy))

    def entrypoint(self) -> list[str]:
        template = "--format={{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}"
        return _output(*self._buildah, "inspect", "--type=image", template, TAG).split()

    def command(self, container: Container, run: Sequence[str]) -> list[str]:
        # buildah would follow the image's link from /var/run to /run on the host.
        mounts = [
            replace(m, target=m.target.replace("/var/run/", "/run/")) for m in container.mounts
        ]
        flags = ["--isolation=chroot", "--cap-drop=ALL", *replace(container, mounts=mounts).flags()]
        command = [*self._buildah, "run", *flags, self._working_copy, "--", *run]
        if not container.has_read_only_root:
            return command
        # buildah has no flag for it, and cannot make its mount points once the root is read-only.
        for file in ("run/.containerenv", "etc/hosts", "etc/hostname", "etc/resolv.conf"):
            (self._root / file).touch()
        for mount in mounts:
            (self._root / mount.target.lstrip("/")).mkdir(parents=True, exist_ok=True)
        script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
        return ["unshare", "--mount", "sh", "-c", script, str(self._root), *command]


@contextmanager
def built_image(base: str | None, folder: Path) -> Iterator[Engine]:
    flags = [f"--tag={TAG}", *([f"--build-arg=BASE={base}"] if base else []), str(ROOT)]
    with ExitStack() as cleanup:
        if shutil.which("docker") and _succeeds("docker", "info"):
            yield Docker(flags, cleanup)
        elif shutil.which("buildah"):
            cleanup.callback(shutil.rmtree, folder)
            yield Buildah(flags, folder)
        else:
            raise FileNotFoundError("building the image needs a running Docker, or buildah on PATH")


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def _output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()
