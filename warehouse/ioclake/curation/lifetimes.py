"""Making this process's lifetimes the warehouse's."""

from ioclake.catalog.lifetimes import DEFAULT_DAYS, LATEST, LIFETIMES, own
from ioclake.curation.decisions import deciding, record
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse


def record_lifetimes(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Store those that are set and are new. Returns a sentence for each."""
    if not (chosen := own(settings)):
        return []
    met = len(warehouse.damage)
    with deciding(warehouse, settings, LIFETIMES) as connection:
        stored = dict(connection.execute(LATEST.format(f"FROM {LIFETIMES.name}")).fetchall())
    new = {kind: days for kind, days in chosen.items() if stored.get(kind) != days}
    record(warehouse, LIFETIMES, "entry", *({"kind": kind, "days": days} for kind, days in new.items()))
    return warehouse.damage[met:] + [
        f"Recorded in the warehouse, for everyone: the {kind} lifetime is {days:,} days "
        f"(it was {stored.get(kind, DEFAULT_DAYS[kind]):,})."
        for kind, days in new.items()
    ]
