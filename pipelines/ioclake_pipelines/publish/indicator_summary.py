"""Summing the listings into one row per value.

The table is a few files with no value in common, each sorted for look-ups, the largest first. When days are only
added, just the values that they touch are summed anew. Those rows leave the large files, which need no new sort.
"""

from ioclake.catalog.feeds import LISTINGS, STIX_OBJECTS
from ioclake.catalog.indicators import SUMMARY
from ioclake.catalog.indicators.outdated import RULES
from ioclake.catalog.views import scan, working_views
from ioclake.settings import Settings
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse

__all__ = ["RULES", "summarise", "summary_files"]

_SUMMED = "FROM _indicator_summary_on(DATE '9999-12-31')"
_SORTED = "ORDER BY sort_key, value, kind"
# A file is sorted in with the new rows unless it is this many times their size.
_TIER = 4


def summary_files(warehouse: Warehouse, settings: Settings, day_files: Files, earlier: Files) -> Files:
    """The files of SUMMARY_TABLES for these days."""
    return {SUMMARY.name: summarise(warehouse, settings, day_files, earlier)}


def summarise(warehouse: Warehouse, settings: Settings, day_files: Files, earlier: Files) -> list[str]:
    """The table's files for these days. `earlier` is a previous result with the days that it came from, or empty."""
    sources = [
        (table, set(day_files.get(table.name, ())), set(earlier.get(table.name, ())))
        for table in (LISTINGS, STIX_OBJECTS)
    ]
    layers = earlier.get(SUMMARY.name, [])
    if layers and all(now == before for _, now, before in sources):
        return layers
    with working_views(warehouse, settings, ["_indicator_summary_on"], day_files) as connection:
        # With a day replaced, or most of them new, there is little to build on.
        if not layers or any(not before <= now or len(now) > 2 * len(before) for _, now, before in sources):
            return [warehouse.put_query(connection, SUMMARY, f"{_SUMMED} {_SORTED}")]
        for table, now, before in sources:
            connection.execute(f"CREATE VIEW added_{table.name} AS {scan(warehouse, table, sorted(now - before))}")
        connection.execute(read_sql(__file__, "narrow"))
        return _restack(warehouse, connection, layers)


def _restack(warehouse: Warehouse, connection: Connection, layers: list[str]) -> list[str]:
    def untouched(keys: list[str]) -> str:
        return f"FROM ({scan(warehouse, SUMMARY, keys)}) ANTI JOIN affected USING (value)"

    rows, kept = len(connection.table("affected")), len(layers)
    while kept and (size := len(connection.sql(scan(warehouse, SUMMARY, [layers[kept - 1]])))) < _TIER * rows:
        rows, kept = rows + size, kept - 1
    if not rows:
        return layers
    newest = warehouse.put_query(
        connection, SUMMARY, f"FROM ({untouched(layers[kept:])} UNION ALL {_SUMMED}) {_SORTED}"
    )
    connection.execute("SET preserve_insertion_order = true")
    return [*(warehouse.put_query(connection, SUMMARY, untouched([key])) for key in layers[:kept]), newest]
