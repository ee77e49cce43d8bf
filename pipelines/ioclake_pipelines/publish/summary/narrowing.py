"""Finding what changed days can affect, and reading only the other days that bear on that."""

from ioclake.catalog.feeds import LISTINGS
from ioclake.catalog.views import scan
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse


def narrow(warehouse: Warehouse, connection: Connection, day_files: Files) -> None:
    """Make the tables `affected` and `replaced`, and leave `listings` and `_versions` with only what sums those."""
    # Each step ends by naming the days whose listings the next one needs.
    for step in ("touched_ids", "affected_values", "affected_listings"):
        days = {f"feed_date={day}" for (day,) in connection.execute(read_sql(__file__, step)).fetchall()}
        keys = [key for key in day_files.get(LISTINGS.name, ()) if not days.isdisjoint(key.split("/"))]
        warehouse.check(keys)
        connection.execute(f"CREATE OR REPLACE VIEW listings AS {scan(warehouse, LISTINGS, keys)}")
    connection.execute(read_sql(__file__, "affected_versions"))
