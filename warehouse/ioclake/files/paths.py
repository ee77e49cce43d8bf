"""The files that a person means by a name, a folder or a glob."""

# Not pathlib: its tests raise for a forbidden parent, and its glob takes no absolute pattern.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH118, PTH202, PTH207

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ioclake.errors import UsageError
from ioclake.text import valid_text

STANDARD_INPUT = "-"
# Not its whole folder, in which a person may keep logs too.
_WAREHOUSE_PARTS = ("raw", "objects", "tables", "commits", "cache", "catalog.duckdb")


class Found(NamedTuple):
    paths: list[str]
    problems: list[str]
    """A sentence for each name that gave no file, and each folder that could not be listed."""


def find_files(names: Iterable[str], warehouse: Path | None) -> Found:
    """Each file once. Folders and globs leave out hidden files, and the warehouse, which holds every indicator."""
    paths: dict[str, str] = {}
    problems: list[str] = []
    for name in names:
        # Not only regular files: the shell's <(command) is a pipe.
        if name == STANDARD_INPUT or (os.path.exists(name) and not os.path.isdir(name)):
            paths.setdefault(name if name == STANDARD_INPUT else os.path.realpath(name), name)
            continue
        is_folder, before = os.path.isdir(name), len(problems)
        matches = [name] if is_folder else sorted(glob.glob(os.path.expanduser(name), recursive=True))
        files = {os.path.realpath(path): path for match in matches for path in _files(match, problems)}
        files = {real: path for real, path in files.items() if not _is_within(real, warehouse)}
        paths |= {real: path for real, path in files.items() if real not in paths}
        if not files and len(problems) == before:
            problems.append(_nothing(valid_text(name), is_folder))
    return Found(list(paths.values()), list(dict.fromkeys(problems)))


def named_files(names: Iterable[str], warehouse: Path | None = None) -> list[str]:
    """`find_files`, for a person who is there to correct a name."""
    paths, problems = find_files(names, warehouse)
    if problems:
        raise UsageError(" ".join(problems))
    return paths


def total_bytes(paths: Iterable[str]) -> int:
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path))


def _files(path: str, problems: list[str]) -> Iterator[str]:
    def unlisted(error: OSError) -> None:
        problems.append(f"The folder {valid_text(error.filename)} cannot be read ({error.strerror}).")

    if not os.path.isdir(path):
        # A link that leads nowhere is a file that cannot be read. A pipe or a socket would never end.
        if os.path.isfile(path) or not os.path.exists(path):
            yield path
        return
    for parent, folders, names in os.walk(path, onerror=unlisted):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith("."):
                yield from _files(os.path.join(parent, name), problems)


def _is_within(path: str, folder: Path | None) -> bool:
    return folder is not None and any(Path(path).is_relative_to(folder.resolve() / part) for part in _WAREHOUSE_PARTS)


def _nothing(name: str, is_folder: bool) -> str:
    if is_folder:
        return f"The folder {name} holds no file."
    return f"No file matches {name}." if glob.escape(name) != name else f"There is no file {name}."
