"""Finding what changed days can affect, and reading only the other days that bear on that."""

from ioclake.catalog.feeds import LISTINGS, STIX_OBJECTS
from ioclake.catalog.views import scan
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.table import Table
from ioclake.storage.warehouse import Warehouse


def narrow(warehouse: Warehouse, connection: Connection, day_files: Files) -> None:
    """Make the tables `affected` and `replaced`, and leave `listings` and `stix_objects` with only what sums those."""

    def open_days(table: Table, step: str) -> None:
        """Run a step, and show of the table only the days that it ends by naming."""
        days = {f"feed_date={day}" for (day,) in connection.execute(read_sql(__file__, step)).fetchall()}
        keys = [key for key in day_files.get(table.name, ()) if not days.isdisjoint(key.split("/"))]
        warehouse.check(keys)
        connection.execute(f"CREATE OR REPLACE VIEW {table.name} AS {scan(warehouse, table, keys)}")

    open_days(LISTINGS, "revoked_ids")
    open_days(LISTINGS, "affected_values")
    open_days(STIX_OBJECTS, "affected_listings")
