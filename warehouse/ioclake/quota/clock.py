"""What a wrong clock leaves behind. A budget is per day, so it holds only if each round counts on its real day."""

from collections.abc import Iterable
from datetime import date

import msgspec

from ioclake.quota import ledger
from ioclake.storage.warehouse import DamagedFile, Warehouse

_RECORD = "commits/clock.json"


class ClockRecord(msgspec.Struct, frozen=True):
    wrong: bool = False
    """At the last contact, this clock and the service's were hours apart."""
    sent_on: dict[str, date] = {}
    """By a round's label, the day on which it counts, as well as on the day under which it is filed."""


def read_clock(warehouse: Warehouse) -> ClockRecord:
    try:
        return warehouse.read(_RECORD, ClockRecord) or ClockRecord()
    except DamagedFile:
        return ClockRecord(wrong=True)  # the next run asks the service for the time, and writes it anew


def record_clock(warehouse: Warehouse, *, wrong: bool) -> None:
    if read_clock(warehouse).wrong != wrong:
        with warehouse.store.lock("clock"):
            warehouse.commit(_RECORD, msgspec.structs.replace(read_clock(warehouse), wrong=wrong))


def count_on(warehouse: Warehouse, day: date, labels: Iterable[str]) -> None:
    """Have these rounds count on this day too, unless their day is known."""
    if added := dict.fromkeys(labels, day):
        with warehouse.store.lock("clock"):
            record = read_clock(warehouse)
            warehouse.commit(_RECORD, msgspec.structs.replace(record, sent_on=added | record.sent_on))


def misdated_rounds(warehouse: Warehouse, today: date) -> dict[str, date]:
    """The rounds that count today but are filed under another day, with that day.

    One that is filed under a day to come was sent by now: today, unless it has counted on an earlier day.
    """
    sent_on = read_clock(warehouse).sent_on
    return {
        label: filed
        for label, filed in ledger.reservations(warehouse).items()
        if filed != today and sent_on.get(label, min(filed, today)) == today
    }
