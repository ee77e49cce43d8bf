"""Every table, view and macro of the warehouse, each after those that it uses."""

from ioclake.catalog import backlog, enrichment, exports, feeds, indicators, lookup, reports, suppressions
from ioclake.catalog.declaration import Declaration
from ioclake.storage.table import Table

DECLARATIONS: list[Declaration] = [
    *feeds.DECLARATIONS,
    *enrichment.DECLARATIONS,
    *reports.DECLARATIONS,
    *suppressions.DECLARATIONS,
    *indicators.DECLARATIONS,
    *lookup.DECLARATIONS,
    *backlog.DECLARATIONS,
    *exports.DECLARATIONS,
]
TABLES = {declaration.name: declaration for declaration in DECLARATIONS if isinstance(declaration, Table)}
