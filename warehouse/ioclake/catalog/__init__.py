"""Every table, view and macro of the warehouse, each after those that it uses."""

from ioclake.tables import enrichment, exports, feeds, indicators, lookup, reports
from ioclake.tables.declaration import Declaration, Table

DECLARATIONS: list[Declaration] = [
    *feeds.DECLARATIONS,
    *enrichment.DECLARATIONS,
    *reports.DECLARATIONS,
    *indicators.DECLARATIONS,
    *lookup.DECLARATIONS,
    *exports.DECLARATIONS,
]
TABLES = {declaration.name: declaration for declaration in DECLARATIONS if isinstance(declaration, Table)}
