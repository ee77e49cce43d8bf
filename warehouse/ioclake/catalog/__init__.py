"""Every table, view and macro of the warehouse, each after those that it uses."""

from ioclake.catalog import (
    backlog,
    declared,
    enrichment,
    exports,
    feed_days,
    feeds,
    gate,
    indicators,
    lifetimes,
    lookup,
    protected,
    related,
    reports,
    scores,
    sightings,
    suppressions,
    watches,
)
from ioclake.catalog.declaration import Declaration
from ioclake.storage.table import Log, Table

_SUFFIXES = [one for one in lookup.DECLARATIONS if one.name in ("_parents", "_suffix_rules", "_crosses_suffix")]

DECLARATIONS: list[Declaration] = [
    *lifetimes.DECLARATIONS,
    *gate.DECLARATIONS,
    *declared.DECLARATIONS,
    *feeds.DECLARATIONS,
    *feed_days.DECLARATIONS,
    declared.COLLECTED_DAYS,
    *enrichment.DECLARATIONS,
    *reports.DECLARATIONS,
    # What a suppression covers depends on the first three, and whether an indicator is active on that.
    *indicators.SUMMARY_DECLARATIONS,
    *related.DECLARATIONS[:2],
    *_SUFFIXES,
    *suppressions.DECLARATIONS,
    *(one for one in indicators.DECLARATIONS if one not in indicators.SUMMARY_DECLARATIONS),
    *related.DECLARATIONS[2:],
    *watches.DECLARATIONS,
    *(one for one in lookup.DECLARATIONS if one not in _SUFFIXES),
    *protected.DECLARATIONS,
    *sightings.DECLARATIONS,
    *scores.DECLARATIONS,
    *backlog.DECLARATIONS,
    *exports.DECLARATIONS,
]
# Tables use nothing, so with all of them first a view may read any.
DECLARATIONS.sort(key=lambda declaration: not isinstance(declaration, Table))
TABLES = {declaration.name: declaration for declaration in DECLARATIONS if isinstance(declaration, Table)}
LOGS = [table for table in TABLES.values() if isinstance(table, Log)]
