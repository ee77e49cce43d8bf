"""Deriving the report tables from the stored answers.

Each publish reads only the rounds that are new, into a part of its own. Small parts are then joined.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import msgspec
import pyarrow.parquet as pq

from ioclake.catalog import TABLES
from ioclake.catalog.enrichment import ALIASES, API_CALLS, ENRICHMENT_STATE, VERDICTS
from ioclake.catalog.reports import ANSWERS, DRIFT, FILE_HISTORY, LINKS
from ioclake.catalog.views import working_views
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.quota import ledger
from ioclake.quota.ledger import Call, Outcome, Round
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.commits import REPORTS, Files, TablesRecord
from ioclake.storage.compaction import merge_parts
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import DamagedFile, RawFile, Warehouse, fingerprint, merged
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION, read_answer

FORMAT_1_BATCHES = "commits/batches.json"
"""Where format 1 listed the batches that it had read."""
# Rows are written out after this many bytes of answers. As Python objects they take many times as much.
_HELD_BYTES = 8 << 20
_DERIVED = [API_CALLS, VERDICTS, ANSWERS, LINKS, DRIFT, *(endpoint.history for endpoint in ENDPOINTS.values())]
_SUMMARIES = [
    (ENRICHMENT_STATE, "enrichment_state", [API_CALLS.name, VERDICTS.name]),
    (ALIASES, "aliases", [FILE_HISTORY.name]),
]

Rows = defaultdict[str, list[dict[str, Any]]]


def publish_reports(warehouse: Warehouse, settings: Settings, *, force: bool = False, mend: bool = False) -> list[str]:
    """Read the answers that have not been read. Returns a sentence for each damaged file.

    `force` reads them all again, and `mend` those whose tables are damaged.
    """
    warehouse.upgrade()
    with warehouse.store.lock("reports"):
        try:
            return _publish(warehouse, settings, force=force, mend=mend or force)
        except DamagedFile as error:
            return [error.mended, *_publish(warehouse, settings, force=force, mend=True)]


def known_batches(warehouse: Warehouse) -> list[str]:
    """The keys of the batches that a publish has been through."""
    return _known(warehouse, warehouse.read_if_sound(REPORTS, TablesRecord) or TablesRecord())


def _known(warehouse: Warehouse, record: TablesRecord) -> list[str]:
    """Every batch ever seen, so that one that has gone is not taken for one that a kill prevented."""
    if not record.version:
        return warehouse.read_if_sound(FORMAT_1_BATCHES, list[str]) or []
    return _batches(chain(record.damaged, *record.inputs.values()))


def _publish(warehouse: Warehouse, settings: Settings, *, force: bool, mend: bool) -> list[str]:
    stored = warehouse.read_if_sound(REPORTS, TablesRecord)
    before = stored or TablesRecord()
    parts = _Parts(warehouse, ledger.rounds(warehouse, known=_known(warehouse, before)))
    parts.carry_over(before, force=force, mend=mend)
    parts.read_the_rest()
    summaries = [(table.version, read_sql(__file__, query)) for table, query, _ in _SUMMARIES]
    version = fingerprint(parts.reader, parts.outdated, summaries)
    files = merged(parts.files.values())
    files |= _summaries(warehouse, settings, files, {} if mend or version != before.version else before.files)
    damaged = sorted(parts.damage)
    after = TablesRecord(files=files, parts=parts.files, inputs=parts.inputs, version=version, damaged=damaged)
    if after != stored:
        warehouse.commit(REPORTS, after)
    if not before.version:
        warehouse.store.delete(FORMAT_1_BATCHES)
    return [why for key, why in parts.damage.items() if force or key not in before.damaged]


class _Parts:
    """The parts of one publish. A round with no replies is a part by itself, to give way if they come."""

    def __init__(self, warehouse: Warehouse, rounds: Sequence[Round]) -> None:
        self._warehouse, self._rounds = warehouse, rounds
        self.reader = fingerprint(REPORTS_VERSION, [table.version for table in _DERIVED])
        self.files: dict[str, Files] = {}
        self.inputs: dict[str, list[str]] = {}
        self.outdated: list[str] = []
        self.damage: dict[str, str] = {}

    def carry_over(self, before: TablesRecord, *, force: bool, mend: bool) -> None:
        replies = {one.reservation.key: one.batch for one in self._rounds if one.reservation}
        for name, keys in (before.inputs if before.version else _format_1_inputs(before, self._rounds)).items():
            part, batches = before.parts[name], _batches(keys)
            if not batches and self._is_sound(replies.get(keys[0])):
                continue
            if force or name != fingerprint(self.reader, keys) or (mend and not self._warehouse.intact(part)):
                # Tables made before a raw file was damaged are the only copy of what it held.
                damaged = [key for key in batches or keys if not self._is_sound(RawFile.named(key))]
                if not damaged or not self._warehouse.intact(part):
                    continue
                self.outdated.append(name)
            self.files[name], self.inputs[name] = part, keys

    def read_the_rest(self) -> None:
        read = set(chain(*self.inputs.values()))
        unread = [one for one in self._rounds if one.file.key not in read]
        self._add([one for one in unread if self._is_sound(one.batch)])
        for one in unread:
            unconfirmed = one.batch is None or one.batch.key in self.damage
            if unconfirmed and one.reservation and one.reservation.key not in read and self._is_sound(one.reservation):
                self._add([one._replace(batch=None)])
        apart = {name for name, keys in self.inputs.items() if not _batches(keys)}
        merge_parts(self._warehouse, self.files, self.inputs, self.reader, apart)

    def _add(self, rounds: Sequence[Round]) -> None:
        for files, keys in _derive(self._warehouse, rounds):
            name = fingerprint(self.reader, keys)
            self.files[name], self.inputs[name] = files, keys

    def _is_sound(self, file: RawFile | None) -> bool:
        if file:
            try:
                self._warehouse.check_raw(file)
            except DamagedFile as error:
                self.damage[file.key] = str(error)
        return file is not None and file.key not in self.damage


def _batches(keys: Iterable[str]) -> list[str]:
    return [key for key in keys if key.startswith("raw/answers/")]


def _format_1_inputs(record: TablesRecord, rounds: Sequence[Round]) -> dict[str, list[str]]:
    """Format 1 read each day's rounds in twenties, and kept only a fingerprint of each part's files."""
    inputs = {}
    for _, group in groupby(rounds if record.parts else (), lambda one: one.day):
        keys = [one.file.key for one in group]
        for last in range(len(keys)):
            some = keys[last - last % 20 : last + 1]
            if (name := fingerprint(1, some)) in record.parts:
                inputs[name] = some
    return inputs


def _summaries(warehouse: Warehouse, settings: Settings, files: Files, earlier: Files) -> Files:
    """The sorted tables that look-ups use. Each is made from all the parts, unless its sources are as before."""
    made = {}
    for table, query, sources in _SUMMARIES:
        if table.name in earlier and all(files.get(name) == earlier.get(name) for name in sources):
            made[table.name] = earlier[table.name]
        elif any(name in files for name in sources):
            warehouse.check(key for name in sources for key in files.get(name, ()))
            with working_views(warehouse, settings, sources, files) as connection:
                made[table.name] = [warehouse.put_query(connection, table, read_sql(__file__, query))]
    return made


def _derive(warehouse: Warehouse, rounds: Iterable[Round]) -> Iterator[tuple[Files, list[str]]]:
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
        keys += [file.key for file in (one.reservation, one.batch) if file]
        for call in _calls(warehouse, one):
            rows[API_CALLS.name].append(msgspec.structs.asdict(msgspec.structs.replace(call, body=None)))
            if call.outcome == Outcome.ANSWERED:
                _add_answer(rows, call)
            if (held := held + len(call.body or b"") + 1000) >= _HELD_BYTES:
                write()
    if keys:
        write()
        yield merged(written), keys


def _calls(warehouse: Warehouse, one: Round) -> Iterator[Call]:
    if one.batch is None:
        yield from ledger.read_calls(warehouse, one, bodies=False)
        return
    with warehouse.store.local(one.batch.key) as path, pq.ParquetFile(path, pre_buffer=False) as file:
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
        }
        for value in sorted(hashes.values()) or [call.value]
    ]
