"""Installs the programs that development needs into .tools/."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = ROOT / ".tools" / "env"

# By the program that each one brings.
DEMO = {
    "kube-apiserver": "kubernetes-server ==1.34.3",
    "kubectl": "kubernetes-client ==1.34.3",
    "etcd": "etcd ==3.4.16",
    "helm": "kubernetes-helm ==4.2.0",
}
TEST = {
    "kustomize": "kustomize ==5.8.1",
    "flux": "flux ==2.8.8",
    "actionlint": "actionlint ==1.7.12",
    "bwrap": "bubblewrap ==0.11.1",
    "kind": "kubernetes-kind ==0.31.0",
}
# conda-forge has none of these. Each is in the first of these packages that the Debian release has.
DEBIAN = {
    "prometheus": ("prometheus",),
    "promtool": ("promtool", "prometheus"),
    "alertmanager": ("prometheus-alertmanager",),
}


def program(name: str) -> str:
    """Never one from PATH: the versions here are those that the tests were written against.

    An absolute path stands for itself.
    """
    for folder in (PREFIX / "bin", Path(sys.executable).parent):
        if (folder / name).exists():
            return str(folder / name)
    raise FileNotFoundError(f"{name} is not installed; run `make tools`")


async def install(wanted: dict[str, str]) -> None:
    # An install removes what it is not asked for.
    present = {
        name: spec for name, spec in (DEMO | TEST).items() if (PREFIX / "bin" / name).exists()
    }
    await install_into(PREFIX, list((present | wanted).values()))


async def install_into(prefix: Path, specs: list[str]) -> None:
    import rattler

    cache = prefix.parent / "cache"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=sys.stderr.isatty())


def install_from_debian(name: str, packages: tuple[str, ...]) -> None:
    """Takes the one on PATH, or else unpacks Debian's, which needs no root."""
    target = PREFIX / "bin" / name
    if found := shutil.which(name, path=f"{target.parent}:{os.environ['PATH']}"):
        if not target.exists():
            target.symlink_to(found)
        return
    if not shutil.which("apt-get"):
        sys.exit(f"The tests need {name}. Install it, so that it is on PATH.")
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, stdout=subprocess.PIPE, check=True)
        Path(folder, "partial").mkdir()
        options = (f"Dir::State::Lists={folder}", f"Dir::Cache={folder}", "APT::Sandbox::User=root")
        settings = ["-qq", *(f"-o{option}" for option in options)]
        run(["apt-get", *settings, "update"])
        search = ["apt-cache", *settings, "search", "--names-only"]
        package = next(package for package in packages if run([*search, f"^{package}$"]).stdout)
        run(["apt-get", *settings, "download", package])
        run(["dpkg", "--extract", *Path(folder).glob("*.deb"), "unpacked"])
        [unpacked] = Path(folder, "unpacked/usr/bin").glob(f"*{name}")
        shutil.copy(unpacked, target)
        # Alertmanager's default templates, which Debian keeps outside the program.
        for data in Path(folder).glob("unpacked/usr/share/prometheus/alertmanager"):
            shutil.copytree(data, PREFIX / "share/prometheus/alertmanager", dirs_exist_ok=True)


if __name__ == "__main__":
    is_demo = sys.argv[1:] == ["demo"]
    asyncio.run(install(DEMO if is_demo else DEMO | TEST))
    if not is_demo:
        for name, packages in DEBIAN.items():
            install_from_debian(name, packages)
    # rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
