"""Packages the chart for a tag: `python -m hack.release TAG IMAGE FOLDER`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agentpackage import __version__
from hack.generate import CHART
from hack.tools import program


def package_chart(tag: str, image: str, folder: Path) -> None:
    if tag != f"v{__version__}":
        raise SystemExit(f"the tag is {tag}, but the code is version {__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        values = Path(shutil.copytree(CHART, Path(scratch, CHART.name)), "values.yaml")
        values.write_text(
            values.read_text().replace("repository: agentpackage", f"repository: {image}")
        )
        subprocess.run([program("helm"), "package", values.parent, "-d", folder], check=True)


if __name__ == "__main__":
    package_chart(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
