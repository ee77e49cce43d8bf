"""Summing the listings into one row per value.

The table is a few files with no value in common, each sorted for look-ups, the largest first. When days are only
added, just the values that they touch are summed anew. Those rows leave the large files, which need no new sort.
"""

from ioclake.catalog import scan, working_views
from ioclake.engine import Connection
from ioclake.records import Files
from ioclake.settings import Settings
from ioclake.tables.declaration import sql_text
from ioclake.tables.feeds import LISTINGS, STIX_OBJECTS
from ioclake.tables.indicators import HISTORIES
from ioclake.warehouse import Warehouse, fingerprint

RULES = fingerprint(*map(sql_text, ("_histories_on", "_is_private", "_shelf")))
"""Rows summed under other rules cannot be built on."""

_SUMMED = "FROM _histories_on(DATE '9999-12-31')"
_SORTED = "ORDER BY shelf, value, kind"
# A file is sorted in with the new rows unless it is this many times their size.
_TIER = 4


def sum_histories(warehouse: Warehouse, settings: Settings, day_files: Files, earlier: Files) -> list[str]:
    """The table's files for these days. `earlier` is a previous result with the days that it came from, or empty."""
    sources = [
        (table, set(day_files.get(table.name, ())), set(earlier.get(table.name, ())))
        for table in (LISTINGS, STIX_OBJECTS)
    ]
    layers = earlier.get(HISTORIES.name, [])
    if layers and all(now == before for _, now, before in sources):
        return layers
    with working_views(warehouse, settings, ["_histories_on"], day_files) as connection:
        # With a day replaced, or most of them new, there is little to build on.
        if not layers or any(not before <= now or len(now) > 2 * len(before) for _, now, before in sources):
            return [warehouse.put_query(connection, HISTORIES, f"{_SUMMED} {_SORTED}")]
        for table, now, before in sources:
            connection.execute(f"CREATE VIEW added_{table.name} AS {scan(warehouse, table, sorted(now - before))}")
        connection.execute(sql_text("pipeline/narrow"))
        return _restack(warehouse, connection, layers)


def _restack(warehouse: Warehouse, connection: Connection, layers: list[str]) -> list[str]:
    def untouched(keys: list[str]) -> str:
        return f"FROM ({scan(warehouse, HISTORIES, keys)}) ANTI JOIN affected USING (value)"

    rows, kept = len(connection.table("affected")), len(layers)
    while kept and (size := len(connection.sql(scan(warehouse, HISTORIES, [layers[kept - 1]])))) < _TIER * rows:
        rows, kept = rows + size, kept - 1
    if not rows:
        return layers
    newest = warehouse.put_query(
        connection, HISTORIES, f"FROM ({untouched(layers[kept:])} UNION ALL {_SUMMED}) {_SORTED}"
    )
    connection.execute("SET preserve_insertion_order = true")
    return [*(warehouse.put_query(connection, HISTORIES, untouched([key])) for key in layers[:kept]), newest]
