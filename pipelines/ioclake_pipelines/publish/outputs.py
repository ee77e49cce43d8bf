"""The files that other tools read under fixed names: catalog.duckdb and the open tables.

What is there is compared with what should be at every publish, which also heals a crash and a move.
"""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ioclake import calendar
from ioclake.catalog.template import declared
from ioclake.catalog.views import CATALOG, catalog_bytes, settings_macros, working_views
from ioclake.settings import Settings
from ioclake.storage import Store
from ioclake.storage.derive import Draft
from ioclake.storage.manifest import MONTHS, VIEWS, Output, Shown
from ioclake.storage.warehouse import Warehouse, file_sha256, fingerprint
from ioclake_pipelines.publish import open_tables
from ioclake_pipelines.publish.open_tables import OPEN_TABLES


def write_outputs(draft: Draft, settings: Settings, *, tables: bool = True) -> None:
    """Show readers the draft, and then bring the outputs up to date with it: all, or just the catalog."""
    warehouse, manifest = draft.warehouse, draft.manifest
    store, files = warehouse.store, manifest.files()
    rules = fingerprint(declared(), settings_macros(warehouse, settings))
    catalog = fingerprint(rules, files, manifest.files_of(MONTHS), manifest.files_of(VIEWS), store.location)
    shown = Shown(store.location, fingerprint(files), fingerprint(catalog, calendar.today()))
    held = stored_outputs(store)
    sound = {key: output for key, output in manifest.outputs.items() if held.get(key) == output.version}
    if not (manifest.shown == shown and sound.keys() == held.keys() == manifest.outputs.keys()):
        manifest.shown = None
    draft.swap()
    if manifest.shown:
        return
    # First, since an earlier ioclake's catalog may read files in tables/.
    if CATALOG not in sound or sound[CATALOG].source != catalog:
        sha256 = _write(warehouse, CATALOG, lambda path: path.write_bytes(catalog_bytes(warehouse, settings, files)))
        sound[CATALOG] = Output(catalog, sha256, store.stat([CATALOG])[CATALOG].version)
    manifest.outputs = sound
    if tables:
        manifest.outputs = {CATALOG: sound[CATALOG]} | _write_tables(draft, settings, rules, held)
        manifest.shown = shown


def _write_tables(draft: Draft, settings: Settings, rules: str, held: dict[str, str]) -> dict[str, Output]:
    warehouse, store, sound = draft.warehouse, draft.warehouse.store, dict(draft.manifest.outputs)
    with working_views(warehouse, settings, open_tables.QUERIED, draft.manifest.files()) as connection:
        wanted = list(open_tables.wanted(draft, connection, rules))
        due = [one for one in wanted if one.key not in sound or sound[one.key].source != one.source]
        for one in due:
            if not isinstance(one.made_by, str):
                sound[one.key] = Output(one.source, _write(warehouse, one.key, one.made_by))
    copies = {one.key: one.made_by for one in due if isinstance(one.made_by, str)}
    store.each(lambda key: store.copy(copies[key], key), copies)
    sound |= {one.key: Output(one.source, Path(copies[one.key]).name[:32]) for one in due if one.key in copies}
    store.each(store.delete, held.keys() - {CATALOG, *(one.key for one in wanted)})
    held = stored_outputs(store)
    return {one.key: replace(sound[one.key], version=held.get(one.key, "")) for one in wanted}


def stored_outputs(store: Store) -> dict[str, str]:
    """The version of each that is there."""
    tables = (entry for entry in store.list(OPEN_TABLES) if entry.key.endswith(".parquet"))
    return {entry.key: entry.version for entry in (*store.stat([CATALOG]).values(), *tables)}


def _write(warehouse: Warehouse, key: str, write: Callable[[Path], object]) -> str:
    with warehouse.store.scratch.folder() as folder:
        write(path := folder / "output")
        sha256 = file_sha256(path)
        warehouse.store.put(key, path)
    return sha256[:32]
