"""Markings, containers, relationships and malware, resolved across all of a feed's packages."""

from ioclake.catalog.feeds import LINKS
from ioclake.catalog.indicators import INDICATIONS, MARKINGS
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse


def resolve_links(warehouse: Warehouse, connection: Connection, day_files: Files, held: Files) -> Files:
    """The files of what the links come to. The table `relinked` gets the ids for which that has changed."""
    if not connection.sql("FROM changed_stix_links LIMIT 1").fetchall():
        connection.execute("CREATE TABLE relinked (stix_id VARCHAR)")
        return {table.name: held.get(table.name, []) for table in (MARKINGS, INDICATIONS)}
    warehouse.check(day_files.get(LINKS.name, ()))
    connection.execute(read_sql(__file__, "links"))
    return {
        table.name: [warehouse.put_query(connection, table, f"FROM {table.name}")] for table in (MARKINGS, INDICATIONS)
    }
