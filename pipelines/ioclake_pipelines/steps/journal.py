"""What each command did, kept in the warehouse for Dagster to show.

Starting Dagster costs more than a day's data does, so a command runs the steps itself and leaves this record.
"""

from datetime import date, datetime
from secrets import token_hex

import msgspec

from ioclake.sources.feeds import Feed
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.steps.loading import Loaded
from ioclake_pipelines.steps.step import Check, Facts, Level

KEPT = 100
_JOURNALS = "commits/commands/"


class Work(msgspec.Struct, omit_defaults=True):
    """One step with its arguments, from which the UI can execute it again."""

    step: str
    days: list[tuple[Feed, date]] = []
    refetch: bool = False
    import_file: str | None = None
    values: list[str] = []


class Journal(msgspec.Struct):
    command: str
    started: datetime
    work: list[Work] = []
    lines: list[tuple[datetime, Level, str]] = []
    failures: list[str] = []
    loaded: list[Loaded] = []
    package_checks: dict[Feed, list[Check]] = {}
    made: dict[str, Facts] = {}
    """By asset."""
    failed: dict[str, Facts] = {}


def journal_keys(warehouse: Warehouse) -> list[str]:
    """The oldest first."""
    return sorted(warehouse.store.keys(_JOURNALS))


def read_journal(warehouse: Warehouse, key: str) -> Journal | None:
    return warehouse.read_if_intact(key, Journal) if key.startswith(_JOURNALS) else None


def keep_journal(warehouse: Warehouse, journal: Journal) -> None:
    for key in journal_keys(warehouse)[: 1 - KEPT]:
        warehouse.store.delete(key)
    warehouse.commit(f"{_JOURNALS}{journal.started:%Y%m%dT%H%M%S%f}-{token_hex(4)}.json", journal)
