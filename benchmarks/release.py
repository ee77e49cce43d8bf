"""Earlier releases, taken from this repository's history, for tests and benchmarks to run beside today's code."""

import compileall
import io
import os
import subprocess
import tarfile
from pathlib import Path

RELEASES = {"0.1.0": "8be2256fd9286ebd6c7d29da93da64a53d4c521e", "0.2.0": "414997dd34e1f7655e2c37e0447c231852e78666"}
"""The commit of each release that wrote a new warehouse format, oldest first."""

LAST = list(RELEASES)[-1]

_PACKAGES = ("warehouse", "pipelines")


class NotInHistory(Exception):
    """This is a shallow clone, or no clone at all."""


def install_release(folder: Path, version: str = LAST) -> dict[str, str]:
    """Put the release into the folder, unless it is there. Returns the variables under which Python imports it."""
    if not (folder / _PACKAGES[-1]).is_dir():
        command = ["git", "-C", Path(__file__).parents[1], "archive", RELEASES[version], *_PACKAGES]
        archive = subprocess.run(command, capture_output=True)
        if archive.returncode:
            raise NotInHistory(f"this clone lacks the commit of release {version}, {RELEASES[version]}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        compileall.compile_dir(folder, quiet=1)
    paths = [*(str(folder / package) for package in _PACKAGES), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def histories(folder: Path) -> dict[str, tuple[str, dict[str, str]]]:
    """For `now` and `then`: that version's own benchmarks/history.py, and the variables under which it runs."""
    release = install_release(folder / "release")
    shown = ["git", "-C", Path(__file__).parents[1], "show", f"{RELEASES[LAST]}:benchmarks/history.py"]
    return {
        "now": (Path(__file__).with_name("history.py").read_text(encoding="utf-8"), {}),
        "then": (subprocess.check_output(shown, text=True), release),
    }
