"""The daily pass over IOCLAKE_LOGS. A log that has not changed is hunted only for what is new since the last pass."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from ioclake.catalog.enrichment import API_CALLS
from ioclake.catalog.feeds import LISTINGS
from ioclake.errors import IoclakeError
from ioclake.files.paths import find_files
from ioclake.hunt import index
from ioclake.hunt.recording import Recorded, record
from ioclake.hunt.search import Options, hunting
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse, file_sha256, fingerprint
from ioclake.text import counted, valid_text
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION
from ioclake_pipelines.sightings.last_pass import LAST_PASS, LastPass, has_logs_to_hunt, read_last_pass

INDEXES = "cache/logs/"
_SAMPLE_BYTES = 1 << 16


class Pass(NamedTuple):
    logs: int
    read: int
    """How many of them were new or had changed."""
    new: int
    problems: list[str]
    damage: list[str]

    def __str__(self) -> str:
        return (
            f"Hunted {counted(self.logs, 'log')} ({self.read:,} new or changed): {counted(self.new, 'new sighting')}."
        )


def hunt_logs(warehouse: Warehouse, settings: Settings) -> Pass:
    """Record what the logs show. One that cannot be read is a problem, and does not stop the others."""
    if not has_logs_to_hunt(warehouse, settings):
        return Pass(0, 0, 0, [], [])
    with warehouse.store.lock("standing-hunt"):
        try:
            return _hunt_logs(warehouse, settings, read_last_pass(warehouse))
        except IoclakeError as error:
            # The next pass then starts afresh.
            failed = LastPass(globs=tuple(settings.logs), problems=(f"The standing hunt failed. {error}",))
            warehouse.commit(LAST_PASS, failed)
            raise


def _hunt_logs(warehouse: Warehouse, settings: Settings, last: LastPass) -> Pass:
    # Before the hunts open their views, so that whatever is published meanwhile is still new next time.
    listings = warehouse.published().get(LISTINGS.name, [])
    answers = fingerprint(warehouse.published().get(API_CALLS.name), REPORTS_VERSION)
    paths, unmatched = find_files(settings.logs, warehouse.store.folder)
    problems: dict[str, list[str]] = {}
    logs: dict[str, str] = {}
    for path in paths:
        try:
            logs.setdefault(_fingerprint(path), path)
        except OSError as error:
            problems[path] = [f"{path} cannot be read ({error.strerror})."]
    stored = {entry.key for entry in warehouse.store.list(INDEXES)}
    known = {name: path for name, path in logs.items() if _is_index_intact(warehouse, name, last.logs.get(name))}
    fresh = {name: path for name, path in logs.items() if name not in known}
    checksums = dict(last.logs)
    for name, path in fresh.items():
        with warehouse.store.scratch.folder() as folder:
            problems[path] = index.write_index(path, folder / "index.parquet")
            checksums[name] = file_sha256(folder / "index.parquet")
            warehouse.store.put(_index_key(name), folder / "index.parquet")
    new = sorted(set(listings) - set(last.listings))
    recorded = [_hunt(warehouse, settings, fresh, None, problems)] if fresh else []
    if known and (new or answers != last.answers):
        recorded.append(_hunt(warehouse, settings, known, new, problems))
    # A log that grew or was rotated meanwhile may not be the one that its index describes.
    done = [name for name, path in logs.items() if not problems.get(path) and _is_unchanged(path, name)]
    sentences = [f"{sentence} Check IOCLAKE_LOGS." for sentence in unmatched]
    sentences += [valid_text(f"The log {problem}") for some in problems.values() for problem in some]
    warehouse.commit(
        LAST_PASS,
        LastPass(
            globs=tuple(settings.logs),
            logs={name: checksums[name] for name in done},
            listings=tuple(listings),
            answers=answers,
            problems=tuple(sentences),
        ),
    )
    for key in stored.union(map(_index_key, fresh)).difference(map(_index_key, done)):
        warehouse.store.delete(key)
    damage = [sentence for each in recorded for sentence in each.damage]
    return Pass(len(paths), len(fresh), sum(each.new for each in recorded), sentences, damage)


def _hunt(
    warehouse: Warehouse,
    settings: Settings,
    logs: Mapping[str, str],
    new: Sequence[str] | None,
    problems: dict[str, list[str]],
) -> Recorded:
    with hunting(warehouse, settings, [], Options(), new) as hunt:
        index.narrow(hunt, {path: warehouse.store.address(_index_key(name)) for name, path in logs.items()})
        if not hunt.logs.paths:
            return Recorded(0, [])
        hunt.prefilter()
        hunt.match()
        problems |= hunt.logs.problems
        return record(warehouse, hunt)


def _index_key(name: str) -> str:
    return f"{INDEXES}{name}.parquet"


def _is_index_intact(warehouse: Warehouse, name: str, checksum: str | None) -> bool:
    """Whether the log's index is as it was written. DuckDB reads many a damaged file without complaint."""
    try:
        with warehouse.store.local(_index_key(name)) as path:
            return file_sha256(path) == checksum
    except FileNotFoundError:
        return False


def _fingerprint(path: str) -> str:
    """What changes with a log's content, but not with its name. Reading it all would cost too much."""
    if not S_ISREG(Path(path).stat().st_mode):
        raise OSError(0, "it is not a regular file")  # opening a pipe would wait for ever
    with Path(path).open("rb") as file:
        status = os.fstat(file.fileno())
        ends = hashlib.sha256(file.read(_SAMPLE_BYTES))
        file.seek(max(status.st_size - _SAMPLE_BYTES, 0))
        ends.update(file.read(_SAMPLE_BYTES))
    return fingerprint(status.st_size, status.st_mtime_ns, status.st_ino, ends.hexdigest(), index.VERSION)


def _is_unchanged(path: str, name: str) -> bool:
    try:
        return _fingerprint(path) == name
    except OSError:
        return False
