"""What every command shares."""

import tomllib
from pathlib import Path


def test_the_version_is_the_projects(lake):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    done = lake.call("--version")
    assert (done.returncode, done.stdout) == (0, f"ioclake {project['version']}\n")


def test_output_is_utf_8_in_any_locale(lake):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = lake.cli("sql", "SELECT chr(252) AS letter", "--format", "csv", variables=ascii_only)
    assert (done.returncode, done.stdout) == (0, "letter\nü\n")
