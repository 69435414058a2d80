"""Installs the programs that development needs into .tools/, from conda-forge."""

import asyncio
import os
import sys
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
    "kind": "kubernetes-kind ==0.31.0",
    "promtool": "prometheus ==2.14.0",
}


def program(name: str) -> str:
    """Never one from PATH: the versions here are those that the tests were written against."""
    for folder in (PREFIX / "bin", Path(sys.executable).parent):
        if (folder / name).exists():
            return str(folder / name)
    raise FileNotFoundError(f"{name} is not installed; run `make tools`")


async def install(wanted: dict[str, str]) -> None:
    import rattler

    # An install removes what it is not asked for.
    present = {
        name: spec for name, spec in (DEMO | TEST).items() if (PREFIX / "bin" / name).exists()
    }
    cache = PREFIX.parent / "cache"
    records = await rattler.solve(
        ["conda-forge"],
        list((present | wanted).values()),
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, PREFIX, cache_dir=cache, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(DEMO if sys.argv[1:] == ["demo"] else DEMO | TEST))
    # rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
