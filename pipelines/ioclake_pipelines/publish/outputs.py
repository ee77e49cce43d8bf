"""The files that other tools read under fixed names: catalog.duckdb and the open tables.

What is there is compared with what should be at every publish, which also heals a crash and a move.
"""

import hashlib

import duckdb
from msgspec.structs import replace

from ioclake import calendar
from ioclake.catalog.template import declared
from ioclake.catalog.views import CATALOG, catalog_bytes, settings_macros
from ioclake.settings import Settings
from ioclake.storage import Store
from ioclake.storage.derive import Draft
from ioclake.storage.manifest import MONTHS, VIEWS, Output, Shown
from ioclake.storage.warehouse import file_sha256, fingerprint
from ioclake_pipelines.publish.open_tables import OPEN_TABLES, write_open_tables


def write_outputs(draft: Draft, settings: Settings, *, tables: bool = True) -> None:
    """Show readers the draft, and then bring the outputs up to date with it: all, or just the catalog."""
    warehouse, manifest = draft.warehouse, draft.manifest
    store, files = warehouse.store, manifest.files()
    rules = fingerprint(declared(), duckdb.__version__, settings_macros(warehouse, settings))
    catalog = fingerprint(rules, files, manifest.files_of(MONTHS), manifest.files_of(VIEWS), store.location)
    shown = Shown(store.location, fingerprint(files), fingerprint(catalog, calendar.today()))
    held = stored_outputs(store)
    intact = {
        key: output if held[key] == output.version else replace(output, version=held[key])
        for key, output in manifest.outputs.items()
        # A copy, or a change of owner or mode, gives every file a new version, and leaves it as it was.
        if key in held and (held[key] == output.version or is_as_written(store, key, output))
    }
    if not (manifest.shown == shown and intact.keys() == held.keys() == manifest.outputs.keys()):
        manifest.shown = None
    manifest.outputs = intact
    draft.swap()
    if manifest.shown:
        return
    # First, since an earlier ioclake's catalog may read files in tables/.
    if CATALOG not in intact or intact[CATALOG].source != catalog:
        store.write(CATALOG, data := catalog_bytes(warehouse, settings, files))
        written = Output(catalog, hashlib.sha256(data).hexdigest()[:32], store.stat([CATALOG])[CATALOG].version)
        manifest.outputs = intact | {CATALOG: written}
    if tables:
        outputs = write_open_tables(draft, settings, rules) | {CATALOG: manifest.outputs[CATALOG]}
        store.each(store.delete, held.keys() - outputs.keys())
        held = stored_outputs(store)
        manifest.outputs = {key: replace(output, version=held.get(key, "")) for key, output in outputs.items()}
        manifest.shown = shown


def is_as_written(store: Store, key: str, output: Output) -> bool:
    with store.local(key) as path:
        return file_sha256(path).startswith(output.sha256)


def stored_outputs(store: Store) -> dict[str, str]:
    """The version of each that is there."""
    tables = (entry for entry in store.list(OPEN_TABLES) if entry.key.endswith(".parquet"))
    return {entry.key: entry.version for entry in (*store.stat([CATALOG]).values(), *tables)}
