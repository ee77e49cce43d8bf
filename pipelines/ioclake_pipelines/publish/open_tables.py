"""The open tables: `tables/<name>/` holds exactly a view's current rows, as plain Parquet under fixed names.

Each file is replaced in one step, and is written again only when what it was made from has changed.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ioclake import calendar
from ioclake.catalog.feeds import DAY_TABLES
from ioclake.catalog.indicators import SUMMARY, SUPERSEDED_ROWS
from ioclake.catalog.lifetimes import LIFETIMES
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.catalog.views import source_fingerprint, working_views
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, EndpointSpec
from ioclake.storage.commits import file_sha256, fingerprint
from ioclake.storage.derive import Draft
from ioclake.storage.engine import Connection, file_literal, literal, read_sql
from ioclake.storage.joining import write_joined
from ioclake.storage.manifest import Output
from ioclake_pipelines.enrichment.reports import reader_version
from ioclake_pipelines.publish.slices import SLICED_VIEWS, Slices

OPEN_TABLES = "tables/"
_TIMELESS = ["relations", "related"]
_IN_ONE_FILE = [*_TIMELESS, "sightings", "suppressions", "feed_days"]
_EMPTY = "empty"
_PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000"


def write_open_tables(draft: Draft, settings: Settings, rules: str) -> dict[str, Output]:
    """Write the files that the manifest's outputs lack or have outdated. Returns all that should be there."""
    views = [*_IN_ONE_FILE, *SLICED_VIEWS, "_latest_answers", "_sort_keys"]
    with (
        working_views(draft.warehouse, settings, views, draft.manifest.files()) as connection,
        draft.warehouse.store.scratch.folder() as folder,
    ):
        writer = _Writer(draft, connection, folder, rules)
        writer.days()
        writer.sliced_views()
        writer.small_views()
        for endpoint in ENDPOINTS.values():
            writer.reports(endpoint)
        return writer.outputs


class _Writer:
    def __init__(self, draft: Draft, connection: Connection, folder: Path, rules: str) -> None:
        self._warehouse, self._manifest, self._files = draft.warehouse, draft.manifest, draft.manifest.files()
        self._connection, self._folder, self._rules = connection, folder, rules
        self.outputs: dict[str, Output] = {}

    def days(self) -> None:
        store, copies = self._warehouse.store, {}
        for table in (table for table in DAY_TABLES if not table.name.startswith("_")):
            join = partial(write_joined, self._warehouse, table)
            for _, record in self._manifest.days.values():
                # Not `feed=hash/`: readers would take that as a second column `feed`, of another type than the file's.
                key, keys = _key(table.name, f"{record.feed}/{record.day}"), record.files.get(table.name, [])
                if len(keys) > 1:
                    self._renew(key, keys, partial(join, keys))
                elif keys and not self._stands(key, source := Path(keys[0]).stem):
                    copies[key], self.outputs[key] = keys[0], Output(source, source)
            if not self._files.get(table.name):
                self._renew(_key(table.name, _EMPTY), table.version, partial(join, []))
        store.each(lambda key: store.copy(copies[key], key), copies)

    def sliced_views(self) -> None:
        slices = Slices(self._warehouse, self._connection, self._files)
        # What these decide is in each slice's digest.
        digested = {SUMMARY.name, SUPERSEDED_ROWS.name, SUPPRESSION_LOG.name}
        others = {name: keys for name, keys in self._files.items() if name not in digested}
        rest = [self._source(view, others) for view in SLICED_VIEWS]
        sources = {one: fingerprint(rest, repr(digest)) for one, digest in slices.digests.items()}
        keys = {(view, one): _key(view, slices.name(view, one)) for view in SLICED_VIEWS for one in sources}
        due = {one for (_, one), key in keys.items() if not self._stands(key, sources[one])}
        for view, one, path in slices.write(due, self._folder):
            self._put(keys[view, one], sources[one], path)

    def small_views(self) -> None:
        for view in _IN_ONE_FILE:
            self._renew(_key(view, view), self._source(view, self._files), partial(self._copy_view, view))

    def reports(self, endpoint: EndpointSpec) -> None:
        """A file for each month, so that a day's answers rewrite only a few."""
        table, join = endpoint.history, partial(write_joined, self._warehouse, endpoint.history)
        keys = {self._warehouse.store.address(key): key for key in self._files.get(table.name, ())}
        query = read_sql(__file__, "report_months").format(files=", ".join(map(file_literal, keys)))
        months = [row for row in self._connection.execute(query, [endpoint.name]).fetchall() if row[1]] if keys else []
        for month, answers, addresses in months:
            # With Arrow: DuckDB holds rows by the thousand, and one can be megabytes.
            write = partial(join, [keys[one] for one in addresses], only=("answer_id", answers))
            self._renew(_key(endpoint.view, month), (answers, reader_version()), write)  # an id decides its row
        if not months:
            self._renew(_key(endpoint.view, _EMPTY), table.version, partial(join, []))

    def _source(self, view: str, files: dict[str, list[str]]) -> str:
        day = None if view in _TIMELESS else calendar.today()
        return fingerprint(self._rules, source_fingerprint(view, files), files.get(LIFETIMES.name), day)

    def _copy_view(self, view: str, path: Path) -> None:
        self._connection.execute(f"COPY (FROM {view}) TO {literal(str(path))} ({_PARQUET})")

    def _stands(self, key: str, source: str) -> bool:
        if (output := self._manifest.outputs.get(key)) and output.source == source:
            self.outputs[key] = output
        return key in self.outputs

    def _renew(self, key: str, inputs: object, write: Callable[[Path], None]) -> None:
        if not self._stands(key, source := fingerprint(inputs)):
            write(path := self._folder / "rows.parquet")
            self._put(key, source, path)

    def _put(self, key: str, source: str, path: Path) -> None:
        self.outputs[key] = Output(source, file_sha256(path)[:32])
        self._warehouse.store.put(key, path)
        path.unlink(missing_ok=True)


def _key(table: str, name: str) -> str:
    return f"{OPEN_TABLES}{table}/{name}.parquet"
