"""The open tables: `tables/<name>/` holds exactly a view's current rows, as plain Parquet under fixed names.

Each file is replaced in one step, and is written again only when what it was made from has changed.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ioclake import calendar
from ioclake.catalog.feeds import DAY_TABLES
from ioclake.catalog.indicators import SUMMARY
from ioclake.catalog.lifetimes import LIFETIMES
from ioclake.catalog.views import source_fingerprint, working_views
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, EndpointSpec
from ioclake.storage.commits import file_sha256, fingerprint
from ioclake.storage.derive import Draft
from ioclake.storage.engine import Connection, file_literal, literal, read_sql
from ioclake.storage.joining import write_joined
from ioclake.storage.manifest import Output
from ioclake_pipelines.enrichment.reports import reader_version
from ioclake_pipelines.publish.eras.changes import STAMPED, Changes
from ioclake_pipelines.publish.eras.files import ERA_VIEWS, EraFile, write_eras

OPEN_TABLES = "tables/"
_STAMPS = "cache/open-table-stamps"
_TIMELESS = ["relations", "related"]
_IN_ONE_FILE = [*_TIMELESS, "sightings", "suppressions", "feed_days"]
_EMPTY = "empty"
_PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000"


def write_open_tables(draft: Draft, settings: Settings, rules: str) -> dict[str, Output]:
    """Write the files that the manifest's outputs lack or have outdated. Returns all that should be there."""
    views = [*_IN_ONE_FILE, *ERA_VIEWS, "_latest_answers", "_sort_keys"]
    with (
        working_views(draft.warehouse, settings, views, draft.manifest.files()) as connection,
        draft.warehouse.store.scratch.folder() as folder,
    ):
        writer = _Writer(draft, connection, folder, rules)
        writer.days()
        writer.eras()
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

    def eras(self) -> None:
        """A file's source names the stamps that it was written by, so the two can never be out of step unnoticed."""
        store, stamps = self._warehouse.store, self._folder / "stamps"
        rest = [self._source(view, STAMPED) for view in ERA_VIEWS]
        stamps.touch()
        with suppress(FileNotFoundError):
            stamps.write_bytes(store.read(_STAMPS))
        self._connection.begin()  # now() then stands still
        changes = Changes(self._connection, [store.address(key) for key in self._files.get(SUMMARY.name, ())])
        keys = {
            EraFile(view, era): _key(view, f"{view}-{era}" if len(changes.eras) > 1 else view)
            for view in ERA_VIEWS
            for era in range(len(changes.eras))
        }
        source = fingerprint(rest, file_sha256(stamps))
        standing = {file for file, key in keys.items() if self._stands(key, source)}
        changes.compare(stamps if standing else None)
        changes.renew(file.era for file in keys.keys() - standing)
        written = self._patch(changes, {file: key for file, key in keys.items() if file.era in changes.due})
        changes.save(stamps := self._folder / "new-stamps")
        self._connection.commit()
        source = fingerprint(rest, file_sha256(stamps))
        for file, key in keys.items():
            if file in written:
                self._put(key, source, written[file])
            self.outputs[key] = replace(self.outputs[key], source=source)
        store.put(_STAMPS, stamps)

    def _patch(self, changes: Changes, keys: dict[EraFile, str]) -> dict[EraFile, Path]:
        """The new files. No row is kept from an old one that has decayed."""
        paths = {file: self._folder / f"{file.view}-{file.era}" for file in keys}
        with ExitStack() as stack:
            old = {}
            for file, key in keys.items():
                if changes.standing(file.era):
                    old[file] = stack.enter_context(self._warehouse.store.local(key))
                    if not file_sha256(old[file]).startswith(self.outputs[key].sha256):
                        changes.renew([file.era])
            write_eras(self._connection, changes, paths, old)
        return paths

    def small_views(self) -> None:
        for view in _IN_ONE_FILE:
            source = self._source(view), None if view in _TIMELESS else calendar.today()
            self._renew(_key(view, view), source, partial(self._copy_view, view))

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

    def _source(self, view: str, apart: Sequence[str] = ()) -> str:
        files = self._files
        return fingerprint(self._rules, source_fingerprint(view, files, apart), files.get(LIFETIMES.name))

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
