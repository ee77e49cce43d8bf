"""Polling a list. Only what joined and what left is stored, so a long list that hardly changes costs little."""

from datetime import timedelta
from pathlib import Path

from ioclake import calendar
from ioclake.catalog.feeds import LISTINGS, REJECTS, STIX_OBJECTS
from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.catalog.views import working_views
from ioclake.lists.entries import Refused
from ioclake.storage.engine import literal, parquet_rows, read_sql, stream_rows
from ioclake.storage.warehouse import file_sha256, fingerprint
from ioclake.text import counted
from ioclake_pipelines.feeds.other.days import unpublished_days
from ioclake_pipelines.feeds.other.packages import CONTENT, OBJECTS, About, Form
from ioclake_pipelines.feeds.other.reading import Into, form_of, read_content
from ioclake_pipelines.feeds.property_names import recorded_names
from ioclake_pipelines.feeds.stix import READER_VERSION, PackageError, Reading
from ioclake_pipelines.other_feeds.misp_feed import with_events
from ioclake_pipelines.other_feeds.poll import Poll
from ioclake_pipelines.publish.indicators import publish_indicators
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.redaction import redact

_VALIDATORS = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
_FEW = 5
"""A list that loses no more values than this is not thin, however short it is."""


def fetch(poll: Poll) -> None:
    memory = poll.memory if poll.memory.get("basis") == _basis(poll) else {}
    poll.memory = {}
    body = poll.folder / "list"
    reply = poll.client.get(poll.client.address, body, headers={h: memory[h] for h in _VALIDATORS if h in memory})
    if reply.status_code == 304 and not memory:
        raise DownloadFailed("The server answered HTTP 304, though it was asked for the whole list.")
    if reply.status_code == 304 or (sha256 := file_sha256(body)) == memory.get("sha256"):
        poll.memory = memory
        poll.notes.append("The list is unchanged.")
        return
    try:
        reading = _read(poll, with_events(poll, body))
    except (Refused, PackageError) as error:
        poll.doubt = f"The reply cannot be read as a list, so nothing has ended. {error}"
        return
    poll.notes += reading.warnings
    _keep_changes(poll, reading)
    if not poll.doubt:
        validators = {ours: reply.headers[theirs] for ours, theirs in _VALIDATORS.items() if theirs in reply.headers}
        poll.memory = validators | {"sha256": sha256, "basis": _basis(poll)}


def _basis(poll: Poll) -> str:
    """The same reply changes nothing only while it is read in the same way, and compared with the same rows."""
    return fingerprint(poll.feed.address, poll.feed.columns, READER_VERSION, poll.newest_package())


def _read(poll: Poll, body: Path) -> Reading:
    about = About("the list", form_of(body), poll.feed.columns or [], prose=False)
    into = Into(poll.feed.feed, calendar.today(), poll.folder / "tables", recorded_names(poll.warehouse))
    return read_content(body, about, into)


def _keep_changes(poll: Poll, reading: Reading) -> None:
    feed, members = poll.feed, {CONTENT: poll.folder / "changes.parquet"}
    if any(one.feed == feed.feed for one in unpublished_days(poll.warehouse)):
        publish_indicators(poll.warehouse, poll.settings)  # so that the views have every earlier change
    with working_views(poll.warehouse, poll.settings, [LISTINGS.name, STIX_OBJECTS.name, REJECTS.name]) as connection:
        for table in (LISTINGS, STIX_OBJECTS, REJECTS):
            path = reading.files.get(table.name)
            connection.execute(f"CREATE VIEW sent_{table.name} AS {parquet_rows(path) if path else table.empty_select}")
        connection.execute("SET VARIABLE feed = ?", [feed.feed])
        connection.execute("SET VARIABLE levels = ?", [list(LEVELS)])
        ((held, listed, joined, left, last),) = connection.execute(read_sql(__file__, "list_changes")).fetchall()
        thin = not feed.rolling and listed < held / 2 and held - listed > _FEW
        if (thin or not listed) and not poll.accept:
            left = 0
            poll.doubt = (
                f"The list has {counted(listed, 'value')}, where it had {held:,}, so nothing has ended. "
                f"If that is right, run `ioclake feed {feed.feed} --fetch --accept`."
            )
        # The newest change of a value decides, so a clock that was set back must not reorder them.
        at = max(calendar.now(), last + timedelta(microseconds=1)) if last else calendar.now()
        connection.execute(
            f"COPY (SELECT *, $at AS modified FROM changes WHERE membership = 'joined' OR $ending ORDER BY value) "
            f"TO {literal(str(members[CONTENT]))} (COMPRESSION zstd)",
            {"at": at, "ending": bool(left)},
        )
        # A list in STIX also brings the markings and malware that its values refer to.
        connection.execute(read_sql(__file__, "new_objects"))
        with (poll.folder / OBJECTS).open("w", encoding="utf-8") as file:
            file.writelines(f"{text}\n" for (text,) in stream_rows(connection))
            members |= {OBJECTS: poll.folder / OBJECTS} if file.tell() else {}
        found = connection.execute(read_sql(__file__, "new_rejects")).fetchall()
    rejects = [(stix_id, redact.text(reason), redact.text(original)) for stix_id, reason, original in found]
    if joined or left or rejects or OBJECTS in members:
        poll.keep(About(feed.address or "", Form.CHANGES, rejects=rejects), members)
    poll.notes.append(f"The list has {counted(listed, 'value')}: {joined:,} new or changed, {left:,} gone.")
