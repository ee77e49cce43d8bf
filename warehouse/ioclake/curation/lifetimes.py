"""Making this process's lifetimes the warehouse's."""

from ioclake import calendar
from ioclake.catalog.lifetimes import DEFAULT_DAYS, LATEST, LIFETIMES, own
from ioclake.catalog.views import open_views
from ioclake.settings import Settings
from ioclake.storage.logs import append, publish_logs
from ioclake.storage.warehouse import Warehouse


def record_lifetimes(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Store those that are set and are new. Returns a sentence for each."""
    if not (chosen := own(settings)):
        return []
    notes = publish_logs(warehouse, [LIFETIMES])
    with open_views(warehouse, settings, [LIFETIMES.name]) as connection:
        stored = dict(connection.execute(LATEST.format(f"FROM {LIFETIMES.name}")).fetchall())
    new = {kind: days for kind, days in chosen.items() if stored.get(kind) != days}
    rows = [{"recorded_at": calendar.now(), "kind": kind, "days": days} for kind, days in new.items()]
    return [
        *notes,
        *append(warehouse, LIFETIMES, rows),
        *(
            f"Recorded in the warehouse, for everyone: the {kind} lifetime is {days:,} days "
            f"(it was {stored.get(kind, DEFAULT_DAYS[kind]):,})."
            for kind, days in new.items()
        ),
    ]
