"""The summary's files: a few layers, the largest first, each sorted for look-ups.

New rows go on top. Those that they replace stay where they are, listed in `_superseded_rows`, until a layer has enough
of them to be worth writing again.
"""

from typing import NamedTuple

from ioclake.catalog.indicators import STIX_ID_DAYS, SUMMARY, SUPERSEDED_ROWS
from ioclake.catalog.views import scan
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.table import Table
from ioclake.storage.warehouse import Warehouse

# A file is merged with the new rows unless it is this many times their size.
_TIER = 4
# Every query of indicators, even a look-up, reads all the superseded ids.
_MOST_SUPERSEDED = 0.02


class _Layer(NamedTuple):
    key: str
    rows: int
    first_id: int
    last_id: int


def stack_ids(warehouse: Warehouse, connection: Connection, held: Files) -> Files:
    """Add the changed days' ids. Those of a replaced package stay, which only causes its day to be read."""
    connection.execute(read_sql(__file__, "changed_ids"))
    added = len(connection.view("changed_listings")) if held else 0
    kept, merged = _tiers(warehouse, connection, STIX_ID_DAYS, held, added)
    rows = f"{scan(warehouse, STIX_ID_DAYS, merged)} UNION ALL FROM changed_ids"
    return {STIX_ID_DAYS.name: [*kept, warehouse.put_query(connection, STIX_ID_DAYS, rows)]}


def stack_rows(warehouse: Warehouse, connection: Connection, held: Files, summed: str) -> Files:
    """Add the rows of the query `summed`. With layers `held`, the table `replaced` has the rows that go."""
    if not held:
        return {SUMMARY.name: [_put_sorted(warehouse, connection, summed, 0)]}

    def standing(keys: list[str]) -> str:
        return f"FROM ({scan(warehouse, SUMMARY, keys)}) ANTI JOIN superseded USING (row_id)"

    connection.execute("CREATE TABLE superseded AS FROM _superseded_rows UNION ALL SELECT row_id FROM replaced")
    kept, merged = _tiers(warehouse, connection, SUMMARY, held, len(connection.table("affected")))
    layers = [_measure(warehouse, connection, key) for key in kept]
    rows = f"SELECT * EXCLUDE (row_id) {standing(merged)} UNION ALL BY NAME ({summed})"
    newest = _put_sorted(warehouse, connection, rows, layers[-1].last_id + 1 if layers else 0)
    connection.execute("SET preserve_insertion_order = true")
    keys, ranges = [], ["false"]
    for layer in layers:
        within = f"row_id BETWEEN {layer.first_id} AND {layer.last_id}"
        if len(connection.table("superseded").filter(within)) > _MOST_SUPERSEDED * layer.rows:
            keys.append(warehouse.put_query(connection, SUMMARY, standing([layer.key])))
        else:
            keys.append(layer.key)
            ranges.append(within)
    left = f"FROM superseded WHERE {' OR '.join(ranges)} ORDER BY row_id"
    superseded = [warehouse.put_query(connection, SUPERSEDED_ROWS, left)] if len(connection.sql(left)) else []
    return {SUMMARY.name: [*keys, newest], SUPERSEDED_ROWS.name: superseded}


def _tiers(
    warehouse: Warehouse, connection: Connection, table: Table, held: Files, rows: int
) -> tuple[list[str], list[str]]:
    """The table's files that stay, and those to merge with so many new rows. Empty ones are merged away."""
    sizes = {key: len(connection.sql(scan(warehouse, table, [key]))) for key in held.get(table.name, ())}
    kept = [key for key, size in sizes.items() if size]
    while kept and sizes[kept[-1]] < _TIER * rows:
        rows += sizes[kept.pop()]
    return kept, [key for key in sizes if key not in kept]


def _measure(warehouse: Warehouse, connection: Connection, key: str) -> _Layer:
    query = f"SELECT count(*), min(row_id), max(row_id) FROM ({scan(warehouse, SUMMARY, [key])})"
    return _Layer(key, *connection.execute(query).fetchall()[0])


def _put_sorted(warehouse: Warehouse, connection: Connection, rows: str, first_id: int) -> str:
    numbered = (
        f"SELECT *, {first_id - 1} + row_number() OVER () AS row_id FROM (FROM ({rows}) ORDER BY sort_key, value, kind)"
    )
    return warehouse.put_query(connection, SUMMARY, numbered)
