"""Packages the chart for a tag: `python -m hack.release TAG IMAGE FOLDER [REPOSITORY_URL]`."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agentpackage import __version__
from hack.generate import CHART
from hack.tools import program


def package_chart(tag: str, image: str, folder: Path, repository: str = "") -> None:
    if tag != f"v{__version__}":
        raise SystemExit(f"the tag is {tag}, but the code is version {__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        values = Path(shutil.copytree(CHART, Path(scratch, CHART.name)), "values.yaml")
        text = values.read_text().replace("repository: agentpackage", f"repository: {image}")
        if repository:
            text = text.replace("runbookUrl: ", f"runbookUrl: {repository}/blob/{tag}/")
        values.write_text(text)
        subprocess.run([program("helm"), "package", values.parent, "-d", folder], check=True)


if __name__ == "__main__":
    package_chart(sys.argv[1], sys.argv[2], Path(sys.argv[3]), *sys.argv[4:])
