"""A MISP feed folder: one file per event, `hashes.csv` and `manifest.json`."""

import hashlib
import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ioclake.errors import UsageError
from ioclake.exports.identifiers import stable_uuid
from ioclake.exports.selection import rows
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.storage.atomic_write import move, resolved, staging
from ioclake.storage.engine import Connection
from ioclake.storage.folder import flush
from ioclake.storage.scratch import file_lock

EVENT_SIZE = 1000
MANIFEST = "manifest.json"
HASHES = "hashes.csv"

_ORGANISATION = {"name": "ioclake", "uuid": stable_uuid("organisation")}
_TYPES = {"ipv4": "ip-dst", "ipv6": "ip-dst"}
_MAX_VALUE_BYTES = 65_535
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class _Header(msgspec.Struct):
    """What an event file and its entry in the manifest both say."""

    Orgc: dict[str, Any]
    timestamp: int

    @property
    def ours(self) -> bool:
        return self.Orgc.get("uuid") == _ORGANISATION["uuid"]


class _EventFile(msgspec.Struct):
    Event: _Header


class _Event(NamedTuple):
    uuid: str
    first_seen: str
    kind: str
    part: int
    comments: dict[str, str]
    """By value."""
    changed_at: int

    def header(self, timestamp: int) -> dict[str, Any]:
        return {
            "Orgc": _ORGANISATION,
            "Tag": [],
            "info": f"ioclake: {self.kind} indicators first listed on {self.first_seen}, part {self.part}",
            "date": self.first_seen,
            "analysis": 2,  # complete
            "threat_level_id": 4,  # undefined
            "timestamp": timestamp,
        }

    def encode(self, timestamp: int) -> bytes:
        attributes = [
            {
                "uuid": stable_uuid(self.uuid, value),
                "type": _TYPES.get(self.kind, self.kind),
                "category": "Payload delivery" if self.kind in HASH_LENGTHS else "Network activity",
                "value": value,
                "comment": comment,
                "to_ids": True,
                "timestamp": timestamp,
            }
            for value, comment in self.comments.items()
        ]
        body = {"uuid": self.uuid, "published": True, "publish_timestamp": timestamp, "Attribute": attributes}
        return msgspec.json.encode({"Event": self.header(timestamp) | body})


def write(connection: Connection, out: Path) -> int:
    folder = resolved(out)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{out} is a file, and a MISP feed is a folder. Name a folder to write.")
    with staging(folder, out) as stage, file_lock(folder):
        written, events = _stage(connection, folder, stage)
        # In this order, a reader of either manifest finds every event that it names.
        for path in sorted(stage.glob("*-*.json")):
            move(path, folder / path.name)
        flush(folder)
        for name in (HASHES, MANIFEST):
            move(stage / name, folder / name)
        flush(folder)
        for path in folder.glob("*.json"):
            if path.stem not in events and re.fullmatch(_UUID, path.stem) and _timestamp(_read(path)) is not None:
                path.unlink()
    return written


def _stage(connection: Connection, folder: Path, stage: Path) -> tuple[int, set[str]]:
    """Write the events that changed, and both indexes. Returns the number of indicators, and the events' UUIDs."""
    written, manifest, earlier_manifest = 0, {}, _own_manifest(folder)
    with (stage / HASHES).open("w", encoding="ascii", newline="") as hashes:
        for event in _events(connection):
            name = f"{event.uuid}.json"
            earlier = _read(folder / name)
            timestamp = _timestamp(earlier)
            if timestamp is None or earlier != event.encode(timestamp):
                # MISP fetches an event again only if this rises, and not every change has a time in the data.
                timestamp = max(event.changed_at, (timestamp or 0) + 1, earlier_manifest.get(event.uuid, 0) + 1)
                (stage / name).write_bytes(event.encode(timestamp))
            manifest[event.uuid] = event.header(timestamp)
            for value in event.comments:
                hashes.write(f"{hashlib.md5(value.encode(), usedforsecurity=False).hexdigest()},{event.uuid}\n")
            written += len(event.comments)
    (stage / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return written, set(manifest)


def _events(connection: Connection) -> Iterator[_Event]:
    for (day, kind), group in groupby(rows(connection, "misp"), key=lambda row: row[:2]):
        part = 0
        while members := list(islice(group, EVENT_SIZE)):
            part += 1
            comments = {
                value: description
                for _, _, exported, value, description, _ in members
                if exported and len(value.encode()) <= _MAX_VALUE_BYTES
            }
            if comments:
                changed_at = max(row[-1] for row in members)
                yield _Event(stable_uuid("event", day, kind, str(part)), day, kind, part, comments, changed_at)


def _own_manifest(folder: Path) -> dict[str, int]:
    """The timestamps in the earlier manifest. Refuses a folder whose indexes are somebody else's."""
    try:
        entries = msgspec.json.decode(_read(folder / MANIFEST) or b"{}", type=dict[str, _Header], strict=False)
    except msgspec.DecodeError:
        raise _not_ours(folder / MANIFEST) from None
    if not all(entry.ours for entry in entries.values()):
        raise _not_ours(folder / MANIFEST)
    if not re.match(rf"\Z|[0-9a-f]{{32}},{_UUID}\n".encode(), _read(folder / HASHES, 100)):
        raise _not_ours(folder / HASHES)
    return {uuid: entry.timestamp for uuid, entry in entries.items()}


def _not_ours(path: Path) -> UsageError:
    return UsageError(f"{path} is not from an ioclake export, so it was left alone. Remove it, or name another folder.")


def _timestamp(event_file: bytes) -> int | None:
    """The event's timestamp, if an ioclake export wrote it."""
    try:
        header = msgspec.json.decode(event_file, type=_EventFile, strict=False).Event
    except msgspec.DecodeError:
        return None
    return header.timestamp if header.ours else None


def _read(path: Path, size: int = -1) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(size)
