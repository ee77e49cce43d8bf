"""Whether what is published was made by an earlier ioclake, which read less from the same packages."""

from ioclake.catalog.declaration import sql_text
from ioclake.catalog.feeds import LISTINGS, READER_VERSION
from ioclake.catalog.indicators import SUMMARY_TABLES
from ioclake.catalog.views import working_views
from ioclake.settings import Settings
from ioclake.storage.commits import INDICATORS
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse, fingerprint

RULES = fingerprint(
    READER_VERSION,
    [table.version for table in SUMMARY_TABLES],
    *map(sql_text, ("_indicator_summary_on", "_is_private", "_sort_key")),
)
"""How packages are parsed and summed. Publishing records it, once every stored day has been parsed that way."""


def is_outdated(warehouse: Warehouse) -> bool:
    published = warehouse.tables(INDICATORS)
    return bool(published.files.get(LISTINGS.name)) and RULES not in published.parts


def may_miss_restrictions(warehouse: Warehouse, settings: Settings) -> bool:
    """Whether `indicators` may lack a marking or a benign label that a package has. This writes nothing."""
    if not is_outdated(warehouse):
        return False
    with working_views(warehouse, settings, ["stix_objects"]) as connection:
        return connection.execute(read_sql(__file__, "restricted_object")).fetchone() is not None
