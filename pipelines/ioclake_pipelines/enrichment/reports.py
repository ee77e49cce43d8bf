"""Deriving the report tables from the stored answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec

from ioclake.catalog import TABLES
from ioclake.catalog.enrichment import ALIASES, API_CALLS, ENRICHMENT_STATE, VERDICTS
from ioclake.catalog.reports import FILE_HISTORY
from ioclake.catalog.views import working_views
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.quota import ledger
from ioclake.quota.ledger import Call, Outcome, Round
from ioclake.settings import Settings
from ioclake.storage.commits import REPORTS, Files, TablesRecord
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import DamagedFile, Warehouse, fingerprint, merged
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION, read_answer

# A day's rounds are read in parts of this many. New answers change only the last part.
_ROUNDS_PER_PART = 20
BATCHES_READ = "commits/batches.json"
"""Every batch ever read, so that one that has gone keeps its tables, and is not taken for one that a kill prevented."""
_SUMMARIES = [
    (ENRICHMENT_STATE, "enrichment_state", [API_CALLS.name, VERDICTS.name]),
    (ALIASES, "aliases", [FILE_HISTORY.name]),
]

Rows = defaultdict[str, list[dict[str, Any]]]


def publish_reports(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> list[str]:
    """Read the answers that have not been read, or all with `force`. Returns a sentence for each damaged file."""
    damage: list[str] = []
    with warehouse.store.lock("reports"):
        before = warehouse.tables(REPORTS)
        parts = {}
        known = warehouse.read(BATCHES_READ, list[str]) or []
        rounds = ledger.rounds(warehouse, known=known)
        for part in _parts(rounds):
            name = fingerprint(REPORTS_VERSION, [one.file.key for one in part])
            earlier = before.parts.get(name)
            if earlier is None or force:
                files, found = _derive(warehouse, part)
                damage += found
                # Tables made before a batch was damaged are the only copy of its answers.
                parts[name] = earlier if found and earlier and warehouse.intact(earlier) else files
            else:
                parts[name] = earlier
        if force or parts != before.parts:
            files = merged(parts.values())
            files |= _summaries(warehouse, settings, files, {} if force else before.files)
            warehouse.commit(REPORTS, TablesRecord(files=files, parts=parts))
            warehouse.commit(BATCHES_READ, [one.batch.key for one in rounds if one.batch])
    return damage


def _summaries(warehouse: Warehouse, settings: Settings, files: Files, earlier: Files) -> Files:
    """The sorted tables that look-ups use. Each is made from all the parts, unless its sources are as before."""
    made = {}
    for table, query, sources in _SUMMARIES:
        if table.name in earlier and all(files.get(name) == earlier.get(name) for name in sources):
            made[table.name] = earlier[table.name]
        else:
            with working_views(warehouse, settings, sources, files) as connection:
                made[table.name] = [warehouse.put_query(connection, table, read_sql(__file__, query))]
    return made


def _parts(rounds: Sequence[Round]) -> Iterator[list[Round]]:
    for _, group in groupby(rounds, lambda one: one.day):
        of_day = list(group)
        for start in range(0, len(of_day), _ROUNDS_PER_PART):
            yield of_day[start : start + _ROUNDS_PER_PART]


def _derive(warehouse: Warehouse, part: Sequence[Round]) -> tuple[Files, list[str]]:
    rows: Rows = defaultdict(list)
    damage = []
    for one in part:
        try:
            calls = ledger.read_calls(warehouse, one, bodies=True)
        except DamagedFile as error:
            damage.append(str(error))
            continue
        for call in calls:
            rows[API_CALLS.name].append(msgspec.structs.asdict(msgspec.structs.replace(call, body=None)))
            if call.outcome == Outcome.ANSWERED:
                _add_answer(rows, call)
    partition = f"day={part[0].day}"
    return merged(warehouse.put_rows(TABLES[table], some, partition) for table, some in rows.items()), damage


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
