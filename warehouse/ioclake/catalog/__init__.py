"""Every table, view and macro of the warehouse, each after those that it uses."""

from ioclake.catalog import (
    backlog,
    enrichment,
    exports,
    feed_days,
    feeds,
    indicators,
    lookup,
    related,
    reports,
    sightings,
    suppressions,
    watches,
)
from ioclake.catalog.declaration import Declaration
from ioclake.storage.table import Table

DECLARATIONS: list[Declaration] = [
    *feeds.DECLARATIONS,
    *feed_days.DECLARATIONS,
    *enrichment.DECLARATIONS,
    *reports.DECLARATIONS,
    *suppressions.DECLARATIONS,
    *indicators.DECLARATIONS,
    *related.DECLARATIONS,
    *sightings.DECLARATIONS,
    *watches.DECLARATIONS,
    *lookup.DECLARATIONS,
    *backlog.DECLARATIONS,
    *exports.DECLARATIONS,
]
TABLES = {declaration.name: declaration for declaration in DECLARATIONS if isinstance(declaration, Table)}
