"""Deriving the report tables from the stored answers.

Each publish reads only the rounds that are new.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import pyarrow.parquet as pq

from ioclake.catalog import TABLES
from ioclake.catalog.enrichment import ALIASES, API_CALLS, ENRICHMENT_STATE, VERDICTS
from ioclake.catalog.lifetimes import shared
from ioclake.catalog.reports import ANSWERS, DRIFT, FILE_HISTORY, LINKS
from ioclake.catalog.views import derive_views, working_views
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.quota import ledger
from ioclake.quota.ledger import Call, Outcome, Round
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.commits import Files
from ioclake.storage.derive import Draft, publish
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.manifest import keys_of, merged
from ioclake.storage.table import Table
from ioclake.storage.warehouse import RawFile, Warehouse, fingerprint
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION, read_answer

BATCHES, _RESERVATIONS = "raw/answers/", "raw/ledger/"
ANSWERED, _UNCONFIRMED = "answered", "unconfirmed"
"""The names of the parts: of the rounds that have a batch of replies, and of those that have only a reservation."""
# Rows are written out after this many bytes of answers. As Python objects they take many times as much.
_HELD_BYTES = 8 << 20
_DERIVED = [API_CALLS, VERDICTS, ANSWERS, LINKS, DRIFT, *(endpoint.history for endpoint in ENDPOINTS.values())]
_SUMMARIES = [
    (ENRICHMENT_STATE, "enrichment_state", [API_CALLS.name, VERDICTS.name]),
    (ALIASES, "aliases", [FILE_HISTORY.name]),
]

Rows = defaultdict[str, list[dict[str, Any]]]


def publish_reports(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Read the answers that have not been read. Returns a sentence for each damaged file."""
    # With the stored views that the backlog reads, since planning it on stale ones costs more than renewing them.
    views = partial(derive_views, settings=shared(settings), only=["_backlog"])
    return publish(warehouse, partial(derive_reports, settings=shared(settings)), views)


def reader_version() -> str:
    return fingerprint(REPORTS_VERSION, [table.version for table in _DERIVED])


def recent_drift(connection: Connection) -> list[tuple[str, str, str, int]]:
    """How the last week's answers depart from the reference: the API, field, problem and number of answers."""
    return connection.execute(read_sql(__file__, "recent_drift")).fetchall()


def derive_reports(draft: Draft, settings: Settings) -> None:
    warehouse, version = draft.warehouse, reader_version()
    read = partial(_derive, warehouse)
    draft.accumulate(ANSWERED, version, _DERIVED, warehouse.store.keys(BATCHES), read)
    # A round with no replies counts by its reservation, which gives way if they come.
    answered = set(map(_round, draft.manifest.inputs_of(ANSWERED)))
    waiting = {
        name: part for name, part in draft.parts(_UNCONFIRMED).items() if answered.isdisjoint(map(_round, part.inputs))
    }
    draft.put(_UNCONFIRMED, waiting)
    reserved = (key for key in warehouse.store.keys(_RESERVATIONS) if _round(key) not in answered)
    draft.accumulate(_UNCONFIRMED, version, _DERIVED, reserved, read)
    files = merged(map(draft.manifest.files_of, (ANSWERED, _UNCONFIRMED)))
    for table, query, names in _SUMMARIES:
        sources = {name: files[name] for name in names if name in files}
        build = partial(_summarise, warehouse, settings, table, query, names, sources)
        draft.derive(table.name, "", fingerprint(version, table.version), sources, build)


def _round(key: str) -> str:
    """The label that a reservation and its batch share."""
    return key.rpartition("-")[0].rpartition("-")[2]


def _summarise(
    warehouse: Warehouse, settings: Settings, table: Table, query: str, names: Sequence[str], sources: Files
) -> Files:
    """A sorted table for look-ups."""
    if not sources:
        return {}
    warehouse.check(keys_of(sources))
    with working_views(warehouse, settings, names, sources) as connection:
        return {table.name: [warehouse.put_query(connection, table, read_sql(__file__, query))]}


def _derive(warehouse: Warehouse, rounds: Iterable[RawFile]) -> Iterator[tuple[Files, list[str]]]:
    """Parts, each with the raw files behind it. A part ends with the round in which memory had to be emptied."""
    rows: Rows = defaultdict(list)
    held = 0
    written: list[Files] = []
    keys: list[str] = []

    def write() -> None:
        nonlocal held
        written.extend(warehouse.put_rows(TABLES[table], some) for table, some in rows.items())
        rows.clear()
        held = 0

    for one in rounds:
        if written:
            write()
            yield merged(written), keys
            written, keys = [], []
        keys.append(one.key)
        for call in _calls(warehouse, one):
            rows[API_CALLS.name].append(msgspec.structs.asdict(msgspec.structs.replace(call, body=None)))
            if call.outcome == Outcome.ANSWERED:
                _add_answer(rows, call)
            if (held := held + len(call.body or b"") + 1000) >= _HELD_BYTES:
                write()
    if keys:
        write()
        yield merged(written), keys


def _calls(warehouse: Warehouse, one: RawFile) -> Iterator[Call]:
    if one.key.startswith(_RESERVATIONS):
        yield from ledger.read_calls(warehouse, Round(one.stored_at.date(), one, None), bodies=False)
        return
    with warehouse.store.local(one.key) as path, pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=1, use_threads=False):
            yield from msgspec.convert(batch.to_pylist(), list[Call])


def _add_answer(rows: Rows, call: Call) -> None:
    report = read_answer(call.api, call.value, call.called_at, call.body or b"")
    for table, some in report.rows.items():
        rows[table] += some
    if not report.readable:
        return
    hashes = dict(report.hashes)
    if call.endpoint == "file":
        hashes |= {kind: call.value for kind, length in HASH_LENGTHS.items() if length == len(call.value)}
    rows[VERDICTS.name] += [
        {
            "endpoint": call.endpoint,
            "value": value,
            "verdict": report.verdict,
            "malware_family": report.malware_family,
            "answered_at": call.called_at,
            "known_kinds": sorted(hashes),
            "best_hash": hashes.get("sha256") or hashes.get("sha1") or hashes.get("md5"),
        }
        for value in sorted(hashes.values()) or [call.value]
    ]
