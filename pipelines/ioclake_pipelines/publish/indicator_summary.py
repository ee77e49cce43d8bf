"""Summing the listings into one row per value. When a few days change, only their values are summed anew."""

from ioclake.catalog.feeds import LISTINGS, STIX_OBJECTS
from ioclake.catalog.indicators import STIX_ID_DAYS, SUMMARY_TABLES
from ioclake.catalog.views import scan, working_views
from ioclake.settings import Settings
from ioclake.storage.commits import Files
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.publish.summary.layers import stack_ids, stack_rows
from ioclake_pipelines.publish.summary.narrowing import narrow

_SOURCES = (LISTINGS, STIX_OBJECTS)
_VIEWS = ["_indicator_summary_on", "_indicator_summary", STIX_ID_DAYS.name]


def summary_files(warehouse: Warehouse, settings: Settings, day_files: Files, earlier: Files) -> Files:
    """The files of SUMMARY_TABLES for these days. `earlier` is a previous result with the days behind it, or empty."""
    now, before = ({key for table in _SOURCES for key in files.get(table.name, ())} for files in (day_files, earlier))
    held = {table.name: earlier[table.name] for table in SUMMARY_TABLES if table.name in earlier}
    if held and now == before:
        return held
    # With most of the days new, there is little to build on.
    if len(now ^ before) > len(now & before):
        held = {}
    changed = now ^ before if held else now
    warehouse.check([*sorted(changed), *(key for keys in held.values() for key in keys)])
    with working_views(warehouse, settings, _VIEWS, day_files | held) as connection:
        for table in _SOURCES:
            keys = changed.intersection([*day_files.get(table.name, ()), *earlier.get(table.name, ())])
            connection.execute(f"CREATE VIEW changed_{table.name} AS {scan(warehouse, table, sorted(keys))}")
        ids = stack_ids(warehouse, connection, held)
        if held:
            narrow(warehouse, connection, day_files)
        return stack_rows(warehouse, connection, held) | ids
