"""Keeping a hunt's hits as sightings."""

from pathlib import Path
from typing import NamedTuple

from ioclake import calendar
from ioclake.catalog.sightings import SIGHTING_LOG
from ioclake.catalog.views import scan
from ioclake.files.paths import STANDARD_INPUT
from ioclake.hunt.search import Hunt
from ioclake.storage.engine import read_sql
from ioclake.storage.logs import append, publish_logs
from ioclake.storage.warehouse import Warehouse

_ROWS_A_FILE = 100_000


class Recorded(NamedTuple):
    new: int
    damage: list[str]


def record(warehouse: Warehouse, hunt: Hunt) -> Recorded:
    """Store the hits that are not stored yet, whichever file showed them before."""
    with warehouse.store.lock("sightings"):
        damage = publish_logs(warehouse, [SIGHTING_LOG])
        # Not the hunt's own view: another hunt may have recorded since it began.
        stored = scan(warehouse, SIGHTING_LOG, warehouse.published().get(SIGHTING_LOG.name, ()))
        hunt.connection.execute(f"CREATE VIEW stored AS {stored}")
        hunt.connection.execute(read_sql(__file__, "unrecorded"))
        columns = [column[0] for column in hunt.connection.description or ()][2:]
        found_at, new = calendar.now(), 0
        while hits := hunt.connection.fetchmany(_ROWS_A_FILE):
            rows = [
                dict(zip(columns, rest, strict=True), file=_absolute(hunt.file(source)), found_at=found_at)
                for source, _, *rest in hits
            ]
            damage += append(warehouse, SIGHTING_LOG, rows)
            new += sum(is_new for _, is_new, *_ in hits)
    return Recorded(new, list(dict.fromkeys(damage)))


def _absolute(file: str) -> str:
    return file if file.partition("[")[0] == STANDARD_INPUT else str(Path(file).absolute())
