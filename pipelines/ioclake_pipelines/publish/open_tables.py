"""The open tables: `tables/<name>/` holds exactly a view's current rows, as plain Parquet under fixed names.

Each file is replaced in one step, and is written again only when what it was made from has changed.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ioclake import calendar
from ioclake.catalog.feeds import DAY_TABLES
from ioclake.catalog.lifetimes import LIFETIMES
from ioclake.catalog.views import source_fingerprint
from ioclake.sources.endpoints import ENDPOINTS, EndpointSpec
from ioclake.storage.commits import Files, fingerprint
from ioclake.storage.derive import Draft
from ioclake.storage.engine import Connection, file_literal, literal, read_sql
from ioclake.storage.joining import write_joined
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.enrichment.reports import reader_version

OPEN_TABLES = "tables/"
_TIMELESS = ["relations", "related"]
_DAILY = ["indicators", "withheld", "sightings", "suppressions", "feed_days"]
QUERIED = [*_TIMELESS, *_DAILY, "_latest_answers"]
_EMPTY = "empty"


class Wanted(NamedTuple):
    key: str
    source: str
    made_by: str | Callable[[Path], None]
    """The key of a file that has just these rows, or what writes them."""


def wanted(draft: Draft, connection: Connection, rules: str) -> Iterator[Wanted]:
    warehouse, files = draft.warehouse, draft.manifest.files()
    yield from _days(draft, files)
    for view in [*_TIMELESS, *_DAILY]:
        source = rules, source_fingerprint(view, files), files.get(LIFETIMES.name), view in _DAILY and calendar.today()
        query = f"SELECT *{', now() AS as_of' * (view == 'indicators')} FROM {view}"
        yield Wanted(_key(view, view), fingerprint(source), partial(_write, connection, query))
    for endpoint in ENDPOINTS.values():
        yield from _reports(warehouse, connection, endpoint, files)


def _days(draft: Draft, files: Files) -> Iterator[Wanted]:
    for table in DAY_TABLES:
        if table.name.startswith("_"):
            continue
        write = partial(write_joined, draft.warehouse, table)
        for _, record in draft.manifest.days.values():
            if keys := record.files.get(table.name):
                # Not `feed=hash/`: readers would take that as a second column `feed`, of another type than the file's.
                key, source = _key(table.name, f"{record.feed}/{record.day}"), fingerprint(keys)[:16]
                yield Wanted(key, source, keys[0] if len(keys) == 1 else partial(write, keys))
        if not files.get(table.name):
            yield Wanted(_key(table.name, _EMPTY), table.version, partial(write, []))


def _reports(warehouse: Warehouse, connection: Connection, endpoint: EndpointSpec, files: Files) -> Iterator[Wanted]:
    """A file for each month, so that a day's answers rewrite, and check, only a few."""
    table, keys = endpoint.history, {warehouse.store.address(key): key for key in files.get(endpoint.history.name, ())}
    months = []
    if keys:
        query = read_sql(__file__, "report_months").format(files=", ".join(map(file_literal, keys)))
        months = connection.execute(query, [endpoint.name]).fetchall()
    for month, answers, addresses in (months := [month for month in months if month[1]]):
        # An answer's id decides its row, given the reader. With Arrow:
        # DuckDB holds rows by the thousand, and one can be megabytes.
        write = partial(write_joined, warehouse, table, [keys[one] for one in addresses], only=("answer_id", answers))
        yield Wanted(_key(endpoint.view, month), fingerprint(answers, reader_version()), write)
    if not months:
        yield Wanted(_key(endpoint.view, _EMPTY), table.version, partial(write_joined, warehouse, table, []))


def _key(table: str, name: str) -> str:
    return f"{OPEN_TABLES}{table}/{name}.parquet"


def _write(connection: Connection, query: str, path: Path) -> None:
    options = "COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000"
    connection.execute(f"COPY ({query}) TO {literal(str(path))} (FORMAT parquet, {options})")
