"""A MISP feed's manifest only names its events, which stand beside it. Each is kept until its timestamp changes."""

import gzip
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from ioclake.lists.entries import Refused
from ioclake.lists.misp import IS_MISP, manifest_events
from ioclake.storage.warehouse import fingerprint
from ioclake_pipelines.other_feeds.poll import Poll
from ioclake_pipelines.service.redaction import redact

_MANIFEST_BYTES = 64 << 20


def events_folder(feed: str) -> str:
    return f"cache/feeds/{feed}/"


def with_events(poll: Poll, reply: Path) -> Path:
    """An archive of its events if the reply is a manifest, and otherwise the reply itself."""
    if reply.stat().st_size > _MANIFEST_BYTES or not (events := manifest_events(reply.read_bytes())):
        return reply
    store, folder = poll.warehouse.store, events_folder(poll.feed.feed)
    keys = {uuid: folder + fingerprint(poll.feed.address, uuid, timestamp) for uuid, timestamp in events.items()}
    with zipfile.ZipFile(poll.folder / "events", "w") as archive:
        for uuid, timestamp in events.items():
            archive.writestr(f"{uuid}.json", _event(poll, uuid, timestamp, keys[uuid]))
    store.each(store.delete, set(store.keys(folder)).difference(keys.values()))
    return poll.folder / "events"


def _event(poll: Poll, uuid: str, timestamp: str, key: str) -> bytes:
    with suppress(OSError, EOFError, zlib.error):
        if kept := gzip.decompress(poll.warehouse.store.read(key)):
            return kept
    parts = urlsplit(poll.client.address)
    poll.client.get(parts._replace(path=f"{parts.path.rpartition('/')[0]}/{uuid}.json").geturl(), poll.folder / "event")
    event = redact.data((poll.folder / "event").read_bytes())
    # Passing over an error page would end all of that event's values.
    if not IS_MISP.search(event) or not event.rstrip().endswith(b"}"):
        raise Refused(f"{uuid}.json is no MISP event.")
    # A server may still give the version before the one that its manifest names.
    if timestamp and timestamp.encode() in event:
        poll.warehouse.store.write(key, gzip.compress(event, 1))
    return event
