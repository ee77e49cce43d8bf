"""A MISP feed folder: one file per event, `hashes.csv` and `manifest.json`."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ioclake import calendar
from ioclake.errors import UsageError
from ioclake.exports.misp_events import Attribute, Event, events
from ioclake.exports.misp_revisions import Reviser
from ioclake.exports.output import Output
from ioclake.exports.selection import query
from ioclake.storage.atomic_write import move, resolved, staging
from ioclake.storage.folder import flush
from ioclake.storage.scratch import file_lock

CARRIES = query("misp_carries")
MANIFEST = "manifest.json"
HASHES = "hashes.csv"

_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class _EventFile(msgspec.Struct):
    Event: Event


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
    may_delete = earlier_manifest or output.only_changes
    restricted = output.connection.execute("SELECT wire_value, tlp FROM restricted").fetchall() if may_delete else []
    reviser = Reviser(int(calendar.now().timestamp()), dict(restricted))
    with (stage / HASHES).open("w", encoding="ascii", newline="") as hashes:
        for fresh, held, has_news in _all_events(output, folder):
            name = f"{fresh.uuid}.json"
            earlier = _own_event(_read(folder / name))
            last = max(earlier.timestamp if earlier else 0, earlier_manifest.get(fresh.uuid, 0))
            # MISP fetches an event again only if this rises, and not every change has a time in the data.
            stamp = max(fresh.timestamp, last + 1, reviser.now if last else 0)
            if last and not earlier:
                # The event's file is lost, so any attribute may have changed.
                fresh.attributes = [replace(attribute, timestamp=stamp) for attribute in fresh.attributes]
            event = replace(reviser.revised(fresh, held, earlier, stamp), published=output.publish)
            if not event.attributes or not (has_news or last):
                continue
            if earlier and earlier == _stamped(event, earlier.timestamp):
                event = earlier
            else:
                event = _stamped(event, stamp)
                (stage / name).write_bytes(msgspec.json.encode(_EventFile(event)))
            manifest[event.uuid] = event.header
            hashes.writelines(
                f"{hashlib.md5(attribute.value.encode(), usedforsecurity=False).hexdigest()},{event.uuid}\n"
                for attribute in event.attributes
                if not attribute.deleted
            )
    (stage / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return set(manifest)


def _stamped(event: Event, timestamp: int) -> Event:
    return replace(event, timestamp=timestamp, publish_timestamp=timestamp * event.published)


def _all_events(output: Output, folder: Path) -> Iterator[tuple[Event, list[Attribute], bool]]:
    """This export's events, then those of the folder's that it leaves with no attribute."""
    seen = set()
    source = "FROM changes" if output.only_changes else f"SELECT *, 'add' AS action FROM ({output.query})"
    for event, held, has_news in events(output.rows("misp_attributes", source)):
        seen.add(event.uuid)
        yield event, held, has_news
    for _, stored in _own_events(folder, but=seen):
        yield replace(stored, attributes=[]), [], True


def _own_events(folder: Path, but: set[str]) -> Iterator[tuple[Path, Event]]:
    for path in sorted(folder.glob("*.json")):
        if path.stem not in but and re.fullmatch(_UUID, path.stem) and (stored := _own_event(_read(path))):
            yield path, stored


def _own_event(content: bytes) -> Event | None:
    """The event in a file, if an ioclake export wrote it."""
    try:
        stored = msgspec.json.decode(content, type=_EventFile, strict=False).Event
    except msgspec.DecodeError:
        return None
    return stored if stored.ours else None


def _own_manifest(folder: Path) -> dict[str, int]:
    """The timestamps in the earlier manifest. Refuses a folder whose indexes are somebody else's."""
    try:
        entries = msgspec.json.decode(_read(folder / MANIFEST) or b"{}", type=dict[str, Event], strict=False)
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
