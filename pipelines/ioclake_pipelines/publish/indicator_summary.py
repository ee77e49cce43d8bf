"""Summing the listings into one row per value. When a few days change, only their values are summed anew."""

from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.feeds import LINKS, LISTINGS
from ioclake.catalog.indicators import SUMMARY_TABLES, SUMMED_TERMS
from ioclake.catalog.views import scan, working_views
from ioclake.settings import Settings
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.publish.summary.hash_steps import hash_steps
from ioclake_pipelines.publish.summary.layers import stack_ids, stack_rows
from ioclake_pipelines.publish.summary.links import resolve_links
from ioclake_pipelines.publish.summary.narrowing import narrow
from ioclake_pipelines.publish.summary.summing import summed

_SOURCES = (LISTINGS, LINKS)
_VIEWS = [
    "_holdings",
    "_level",
    "_tlp_levels",
    "_sort_key",
    "_touches_private",
    "_labelled_benign",
    *(one.name for one in SUMMARY_TABLES),
]
_TERMS = f"SELECT {', '.join(column.name for column in SUMMED_TERMS.columns)} FROM feeds WHERE way <> 'service'"


def summary_files(warehouse: Warehouse, settings: Settings, day_files: Files, earlier: Files) -> Files:
    """The files of SUMMARY_TABLES for these days and feed declarations.

    `earlier` is a previous result with the days behind it, or empty.
    """
    now, before = ({key for table in _SOURCES for key in files.get(table.name, ())} for files in (day_files, earlier))
    held = {table.name: earlier[table.name] for table in SUMMARY_TABLES if table.name in earlier}
    # With most of the days new, there is little to build on.
    if len(now ^ before) > len(now & before):
        held = {}
    if held and now == before and not day_files.get(FEED_LOG.name):
        return held
    with working_views(warehouse, settings, _VIEWS, day_files | held) as connection:
        changed = (now ^ before) | _on_new_terms(connection, now) if held else now
        if held and not changed:
            return held
        warehouse.check([*sorted(changed), *(key for keys in held.values() for key in keys)])
        for table in _SOURCES:
            keys = changed.intersection([*day_files.get(table.name, ()), *earlier.get(table.name, ())])
            connection.execute(f"CREATE VIEW changed_{table.name.strip('_')} AS {scan(warehouse, table, sorted(keys))}")
        files = {SUMMED_TERMS.name: [warehouse.put_query(connection, SUMMED_TERMS, f"{_TERMS} ORDER BY feed")]}
        files |= resolve_links(warehouse, connection, day_files, held)
        files |= stack_ids(warehouse, connection, held)
        if held:
            narrow(warehouse, connection, day_files)
        files |= stack_rows(warehouse, connection, held, summed(connection))
        return files | hash_steps(warehouse, connection, files)


def _on_new_terms(connection: Connection, keys: set[str]) -> set[str]:
    """The files of the feeds that are now trusted otherwise than when they were summed."""
    query = f"({_TERMS} EXCEPT FROM {SUMMED_TERMS.name}) UNION (FROM {SUMMED_TERMS.name} EXCEPT {_TERMS})"
    feeds = {f"feed={feed}" for feed, *_ in connection.execute(query).fetchall()}
    return {key for key in keys if not feeds.isdisjoint(key.split("/"))}
