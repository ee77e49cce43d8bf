"""A file's hashes that no one listing names together."""

from ioclake.catalog.indicators import HASH_STEPS, SUMMARY, SUPERSEDED_ROWS
from ioclake.catalog.views import scan
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse

_MIDDLE = "SELECT hash FROM _hash_steps UNION SELECT file_hash FROM changed_listings WHERE strlen(file_hash) < 64"


def hash_steps(warehouse: Warehouse, connection: Connection, layers: Files) -> Files:
    """The files of HASH_STEPS, given the summary's new ones."""
    connection.execute(f"CREATE TABLE middle_hashes AS {_MIDDLE}")
    if not len(connection.table("middle_hashes")):
        return {}
    for table in (SUMMARY, SUPERSEDED_ROWS):
        connection.execute(
            f"CREATE OR REPLACE VIEW {table.name} AS {scan(warehouse, table, layers.get(table.name, ()))}"
        )
    return {HASH_STEPS.name: [warehouse.put_query(connection, HASH_STEPS, read_sql(__file__, "hash_steps"))]}
