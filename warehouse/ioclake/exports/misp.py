"""A MISP feed folder: one file per event, `hashes.csv` and `manifest.json`."""

import hashlib
import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from ioclake import calendar
from ioclake.errors import UsageError
from ioclake.exports.misp_events import ORGANISATION, Attribute, Event, events
from ioclake.exports.output import Output
from ioclake.storage.atomic_write import move, resolved, staging
from ioclake.storage.folder import flush
from ioclake.storage.scratch import file_lock

CARRIES = "strlen(wire_value) <= 65535"
MANIFEST = "manifest.json"
HASHES = "hashes.csv"

# How long an event with nothing but deleted attributes stays, for a server that has not fetched it yet.
_DELETIONS_KEPT = timedelta(days=365)
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class _Stored(msgspec.Struct):
    """An event in its file or, without attributes, in the manifest."""

    Orgc: dict[str, Any]
    timestamp: int
    info: str = ""
    date: str = ""
    attributes: list[Attribute] = msgspec.field(default_factory=list, name="Attribute")

    @property
    def ours(self) -> bool:
        return self.Orgc.get("uuid") == ORGANISATION["uuid"]


class _EventFile(msgspec.Struct):
    Event: _Stored


def write(output: Output) -> None:
    folder = resolved(output.path)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{output.path} is a file, and a MISP feed is a folder. Name a folder to write.")
    with staging(folder, output.path) as stage, file_lock(folder):
        named = _stage(output, folder, stage)
        # In this order, a reader of either manifest finds every event that it names.
        for path in sorted(stage.glob("*-*.json")):
            move(path, folder / path.name)
        flush(folder)
        for name in (HASHES, MANIFEST):
            move(stage / name, folder / name)
        flush(folder)
        for path, _ in _own_events(folder, but=named):
            path.unlink()


def _stage(output: Output, folder: Path, stage: Path) -> set[str]:
    """Write the events that changed, and both indexes. Returns the events' UUIDs."""
    manifest, earlier_manifest = {}, _own_manifest(folder)
    with (stage / HASHES).open("w", encoding="ascii", newline="") as hashes:
        for event in _all_events(output, folder):
            name = f"{event.uuid}.json"
            content = _read(folder / name)
            earlier = _own_event(content)
            if earlier:
                event, timestamp = event.with_deleted(earlier.attributes), earlier.timestamp
            elif event.has_changes or event.uuid in earlier_manifest:
                timestamp = earlier_manifest.get(event.uuid, 0)
            else:
                continue
            if not earlier or content != event.encode(timestamp, output.publish):
                # MISP fetches an event again only if this rises, and not every change has a time in the data.
                timestamp = max(event.changed_at, timestamp + 1, earlier_manifest.get(event.uuid, 0) + 1)
                (stage / name).write_bytes(event.encode(timestamp, output.publish))
            manifest[event.uuid] = event.header(timestamp)
            hashes.writelines(
                f"{hashlib.md5(attribute.value.encode(), usedforsecurity=False).hexdigest()},{event.uuid}\n"
                for attribute in event.attributes
                if not attribute.deleted
            )
    (stage / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return set(manifest)


def _all_events(output: Output, folder: Path) -> Iterator[Event]:
    """This export's events, then those of the folder's that it leaves with no attribute."""
    seen, now = set(), calendar.now()
    for event in events(output.rows()):
        seen.add(event.uuid)
        yield event
    for path, stored in _own_events(folder, but=seen):
        delivered = stored.timestamp < (now - _DELETIONS_KEPT).timestamp()
        if not (delivered and all(attribute.deleted for attribute in stored.attributes)):
            yield Event(path.stem, stored.info, stored.date, [], int(now.timestamp()))


def _own_events(folder: Path, but: set[str]) -> Iterator[tuple[Path, _Stored]]:
    for path in sorted(folder.glob("*.json")):
        if path.stem not in but and re.fullmatch(_UUID, path.stem) and (stored := _own_event(_read(path))):
            yield path, stored


def _own_event(content: bytes) -> _Stored | None:
    """The event in a file, if an ioclake export wrote it."""
    try:
        stored = msgspec.json.decode(content, type=_EventFile, strict=False).Event
    except msgspec.DecodeError:
        return None
    return stored if stored.ours else None


def _own_manifest(folder: Path) -> dict[str, int]:
    """The timestamps in the earlier manifest. Refuses a folder whose indexes are somebody else's."""
    try:
        entries = msgspec.json.decode(_read(folder / MANIFEST) or b"{}", type=dict[str, _Stored], strict=False)
    except msgspec.DecodeError:
        raise _not_ours(folder / MANIFEST) from None
    if not all(entry.ours for entry in entries.values()):
        raise _not_ours(folder / MANIFEST)
    if not re.match(rf"\Z|[0-9a-f]{{32}},{_UUID}\n".encode(), _read(folder / HASHES, 100)):
        raise _not_ours(folder / HASHES)
    return {uuid: entry.timestamp for uuid, entry in entries.items()}


def _not_ours(path: Path) -> UsageError:
    return UsageError(f"{path} is not from an ioclake export, so it was left alone. Remove it, or name another folder.")


def _read(path: Path, size: int = -1) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(size)
