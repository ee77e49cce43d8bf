"""Checking the settings, the warehouse, and what service/protocol.py assumes."""

import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import date
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import duckdb
import msgspec
import pyarrow.parquet as pq

from ioclake import calendar
from ioclake.catalog.views import CATALOG, open_views
from ioclake.errors import IoclakeError, UsageError
from ioclake.formatting import for_people
from ioclake.quota.ledger import Call, Outcome, Question
from ioclake.settings import Settings, configured, variable
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.sources.feeds import FEEDS, Feed, subscribed
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.enrichment.answers import read_answer
from ioclake_pipelines.enrichment.run import why_closed
from ioclake_pipelines.enrichment.sending import Sender
from ioclake_pipelines.feeds.stix import PackageError, Reading, check_archive, read_package
from ioclake_pipelines.feeds.stix.properties import Property, describe_properties
from ioclake_pipelines.operations.preflight import check_settings
from ioclake_pipelines.operations.synthetic import warehouse_to_fill
from ioclake_pipelines.other_feeds.client import SECRET_VARIABLE
from ioclake_pipelines.publish.gate import bring_up_to_date
from ioclake_pipelines.publish.indicators import publish_catalog
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.clock import judge_clock
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.feeds import FeedClient, Unpublished
from ioclake_pipelines.service.queries import QueryClient

_MOST_PROPERTIES = 40


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"
    SETUP = "SETUP"


class Finding(NamedTuple):
    level: Level
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    yield from _unknown_settings()
    try:
        yield from _existing_warehouse(settings)
        check_settings(settings)
        with closing(FeedClient(settings)) as feeds, closing(QueryClient(settings)) as queries:
            yield Finding(Level.OK, f"The settings are valid. The service is {settings.base_url}.")
            probes = {name: endpoint.probe for name, endpoint in ENDPOINTS.items()}
            yield from _feeds(settings, feeds, probes)
            warehouse = warehouse_to_fill(settings)
            if wrong_clock := judge_clock(warehouse, feeds.transport.clock_offset):
                raise wrong_clock
            yield from _queries(warehouse, settings, queries, probes)
    except IoclakeError as error:
        yield Finding(Level.SETUP if isinstance(error, UsageError) else Level.FAIL, str(error))
        return
    yield Finding(
        Level.NOTE,
        "Not testable with a few requests: when quotas reset, when a package is published, the time zone of "
        "report timestamps, and whether a URL query visits the URL. Assume that a queried value is disclosed.",
    )


def _unknown_settings() -> Iterator[Finding]:
    known = [variable(field) for field in Settings.__struct_fields__]
    for name in sorted(name for name in configured().keys() - known if not SECRET_VARIABLE.fullmatch(name)):
        guess = "".join(f" Did you mean {match}?" for match in get_close_matches(name, known, 1, 0.8))
        yield Finding(Level.NOTE, f"{name} is not a setting, and is ignored.{guess}")


def _existing_warehouse(settings: Settings) -> Iterator[Finding]:
    if not Warehouse.exists(settings.home):
        yield Finding(Level.NOTE, f"There is no warehouse at {settings.home} yet. One is made to record the queries.")
        return
    warehouse = Warehouse.open(settings.home)
    said: list[str] = []
    bring_up_to_date(warehouse, settings, said.append)  # the queries are about to be recorded in it
    yield from (Finding(Level.NOTE, sentence) for sentence in said)
    store = warehouse.store
    with open_views(warehouse, settings):
        yield Finding(Level.OK, f"The warehouse at {store.location} opens (format {warehouse.marker.format}).")
    try:
        with store.local(CATALOG) as path, duckdb.connect(path, read_only=True) as connection:
            ((home,),) = connection.sql("SELECT _home()").fetchall()
        problem = None if home == store.location else f"still reads the files at {home}"
    except FileNotFoundError:
        problem = "is missing" if warehouse.published() else None
    except duckdb.Error:
        problem = "cannot be opened"
    if problem:
        yield Finding(Level.FAIL, f"{CATALOG} {problem}. Run `ioclake rebuild --catalog-only`.")


def _feeds(settings: Settings, client: FeedClient, probes: dict[Endpoint, str]) -> Iterator[Finding]:
    # Not yesterday, which is also what an ignored date parameter gives.
    day = calendar.yesterday() - 2 * calendar.ONE_DAY
    served = None
    for feed in FEEDS:
        if feed not in subscribed(settings):
            yield Finding(Level.NOTE, f"{feed} feed: not tried, since IOCLAKE_FEEDS_OFF names it.")
            continue
        with tempfile.TemporaryDirectory() as folder:
            try:
                reading = yield from _package(settings, client, feed, day, Path(folder))
            except (DownloadFailed, PackageError) as error:
                hint = " Check the path in IOCLAKE_BASE_URL." if isinstance(error, Unpublished) else ""
                yield Finding(Level.FAIL, f"{feed} feed, {day}: {error}{hint}")
                continue
            served = feed
            yield from _contents(reading, probes)
            if "listings" in reading.files:
                yield _properties(describe_properties(reading.files["listings"], settings.properties))
    if served:
        yield from _tomorrow(client, served)


def _tomorrow(client: FeedClient, feed: Feed) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            client.download(feed, calendar.today() + calendar.ONE_DAY, Path(folder, "package.zip"), check_archive)
        except Unpublished as error:
            yield Finding(Level.OK, f"A day that is not published is told apart from a fault: {error}")
        except DownloadFailed as error:
            yield Finding(Level.NOTE, f"A late package will count as failed until it comes. For tomorrow's: {error}")
        else:
            yield Finding(Level.NOTE, "Asked for tomorrow's package, the service sent a ZIP in place of an error.")


def _package(
    settings: Settings, client: FeedClient, feed: Feed, day: date, folder: Path
) -> Generator[Finding, None, Reading]:
    path = folder / "package.zip"
    client.download(feed, day, path, check_archive)
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    token = "IOCLAKE_FEED_TOKEN" if settings.feed_token else "the API key"
    listed = "".join(f"\n{member.filename} ({member.file_size:,} bytes)" for member in members[:10])
    yield Finding(Level.OK, f"{feed} feed, {day}: {token} works as its token, and the ZIP is intact. It holds:{listed}")
    named = {digits for member in members for digits in re.findall(r"20\d{6}", member.filename.replace("-", ""))}
    parameter = f"The date parameter `{settings.feed_date_parameter}`"
    if f"{day:%Y%m%d}" in named:
        yield Finding(Level.OK, f"{parameter} selects the day.")
    elif named:
        yield Finding(
            Level.FAIL, f"{parameter} is ignored. Check IOCLAKE_FEED_DATE_PARAMETER, whose default is `time`."
        )
    else:
        yield Finding(Level.FAIL, f"{parameter} cannot be checked: no member names its day. Compare two days by hand.")
    return read_package(path, feed, day, folder, names=settings.properties)


def _contents(reading: Reading, probes: dict[Endpoint, str]) -> Iterator[Finding]:
    lines = [f"It parses: {reading.objects:,} objects, {reading.listings:,} listings, {reading.rejects:,} rejects."]
    if objects := _first_rows(reading, "stix_objects"):
        types = Counter(row["type"] for row in objects)
        lines.append(f"Types among the first {len(objects)}: " + ", ".join(f"{n} {t}" for t, n in types.most_common()))
        example = next((row for row in objects if row["type"] == "indicator"), objects[0])
        # With spaces, so that defanging a URL stops at its end.
        lines.append(for_people(msgspec.json.format(example["object"], indent=0).replace("\\/", "/")[:800]))
    lines += [f"A reject: {row['reason']}" for row in _first_rows(reading, "rejects")[:3]]
    yield Finding(Level.OK, "\n".join(lines))
    yield from (Finding(Level.FAIL, warning) for warning in reading.warnings)
    # A file that the feed lists is sure to have a report. One with any marking stays here.
    for row in _first_rows(reading, "listings"):
        if row["kind"] == "sha256" and not any(map(row.get, ("tlp", "pap", "marking_refs"))):
            probes["file"] = row["value"]


def _properties(found: list[Property]) -> Finding:
    if not found:
        return Finding(Level.OK, "Its indicators have no property beyond the standard.")
    lines = [
        f"{one.name} ({one.listings:,}, such as {for_people(one.example)}): "
        + (f"read as {one.read_as}" if one.read_as else "only kept")
        for one in found[:_MOST_PROPERTIES]
    ]
    if len(found) > _MOST_PROPERTIES:
        lines.append(f"and {len(found) - _MOST_PROPERTIES:,} rarer ones")
    if not all(one.read_as for one in found):
        lines.append("To read another, set IOCLAKE_PROPERTIES=NAME=family or NAME=labels.")
    return Finding(Level.OK, "\n".join(["Properties beyond the standard, all kept in listings.properties:", *lines]))


def _first_rows(reading: Reading, table: str) -> list[dict[str, str]]:
    if table not in reading.files:
        return []
    with pq.ParquetFile(reading.files[table]) as file:
        return [row for batch in file.iter_batches(500, row_groups=[0]) for row in batch.to_pylist()][:500]


def _queries(
    warehouse: Warehouse, settings: Settings, client: QueryClient, probes: dict[Endpoint, str]
) -> Iterator[Finding]:
    questions = [
        Question(endpoint, ENDPOINTS[endpoint].api(settings), text, "request") for endpoint, text in probes.items()
    ]
    calls: dict[Endpoint, Call] = {}
    with Sender(warehouse, settings, client, lambda one: calls.update({one.call.endpoint: one.whole()})) as sender:
        sender.work(questions, attempts=1)
    if calls:
        damage = publish_catalog(warehouse, settings)
        yield from (Finding(Level.FAIL, sentence) for sentence in damage)
    if sender.halt:
        raise sender.halt
    for endpoint in ENDPOINTS:
        if endpoint in calls:
            yield _reply(calls[endpoint])
        else:
            yield Finding(Level.NOTE, f"{endpoint} query: not sent, since its budget is off or spent.")


def _reply(call: Call) -> Finding:
    said = f"{call.api} query: {call.outcome.replace('_', ' ')} ({call.message}; HTTP status {call.http_status})."
    if call.outcome in (Outcome.NO_ACCESS, Outcome.QUOTA_SPENT):
        return Finding(Level.NOTE, f"{call.api} query: {why_closed(call)}")
    if remedy := protocol.request_remedy(call.message or ""):
        return Finding(Level.FAIL, f"{said} {remedy}")
    if call.outcome == Outcome.REFUSED and not protocol.denies_report(call.message or ""):
        return Finding(Level.FAIL, f"{said} The parameter names are not those assumed.")
    if call.outcome in (Outcome.FAILED, Outcome.UNREADABLE):
        return Finding(Level.FAIL, said)
    if call.outcome != Outcome.ANSWERED:
        return Finding(Level.NOTE, said)
    report = read_answer(call.api, call.value, call.called_at, call.body or b"")
    drift = [f"{row['field']} ({row['problem']})" for row in report.rows.get("answer_drift", ())]
    try:
        layout = "Top-level keys: " + ", ".join(msgspec.json.decode(call.body or b"", type=dict[str, msgspec.Raw]))
    except (msgspec.DecodeError, UnicodeError):
        layout = "It is not strict JSON"
    fields = (
        f"Fields that differ from the contract: {', '.join(drift[:15])}" if drift else "Its fields are as documented"
    )
    return Finding(Level.NOTE if drift else Level.OK, f"{said} The verdict is {report.verdict}.\n{layout}.\n{fields}.")
