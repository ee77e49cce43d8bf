"""The raw record of query requests.

Requests go out in rounds. A round's reservation is stored before anything is sent, and its batch of replies after.
A reservation with no batch belongs to a process that is still sending or was killed, and counts in full.
"""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import msgspec

from ioclake import calendar
from ioclake.catalog.enrichment import API_CALLS
from ioclake.sources.endpoints import Endpoint
from ioclake.storage.table import Column, Table
from ioclake.storage.warehouse import DamagedFile, RawFile, Warehouse, file_sha256, missing

_RESERVATIONS = "raw/ledger/"
_BATCHES = "raw/answers/"
_ROW_GROUP_BYTES = 4 << 20
_BATCH = Table("batch", "A round's replies.", [*API_CALLS.columns, Column("body", "BLOB", "The response, whole.")])


class Outcome(StrEnum):
    ANSWERED = "answered"
    NO_DATA = "no_data"
    REFUSED = "refused"
    IN_PROGRESS = "in_progress"
    RATE_LIMITED = "rate_limited"
    QUOTA_SPENT = "quota_spent"
    NO_ACCESS = "no_access"
    BAD_KEY = "bad_key"
    FAILED = "failed"
    UNREADABLE = "unreadable"
    UNCONFIRMED = "unconfirmed"
    DISBELIEVED = "disbelieved"


class Question(msgspec.Struct, frozen=True):
    endpoint: Endpoint
    api: str
    value: str
    reason: Literal["request", "indicator", "pivot"]

    def call(self, called_at: datetime, outcome: Outcome) -> "Call":
        return Call(self.endpoint, self.api, self.value, self.reason, called_at, outcome)


class Call(Question, frozen=True):
    called_at: datetime
    outcome: Outcome
    http_status: int | None = None
    message: str | None = None
    body: bytes | None = None


class _Reservation(msgspec.Struct):
    reserved_at: datetime
    questions: Sequence[Question]


class Round(NamedTuple):
    day: date
    reservation: RawFile | None
    batch: RawFile | None

    @property
    def file(self) -> RawFile:
        """The file that says what was sent."""
        file = self.batch or self.reservation
        assert file is not None
        return file


def reserve(warehouse: Warehouse, day: date, questions: Sequence[Question]) -> Round:
    content = _Reservation(calendar.now(), questions)
    return Round(day, warehouse.put_raw_json(f"{_RESERVATIONS}day={day}/", uuid.uuid4().hex[:12], content), None)


def settle(warehouse: Warehouse, reserved: Round, calls: Iterable[Call]) -> Round:
    """Store what was really sent, a few bodies at a time. That frees the rest of the reservation."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with warehouse.store.scratch.folder() as folder:
        with pq.ParquetWriter(
            folder / "batch.parquet",
            _BATCH.arrow_schema,
            compression="zstd",
            use_dictionary=False,
            write_statistics=False,
        ) as writer:
            for rows in _row_groups(calls):
                writer.write_table(pa.Table.from_pylist(rows, _BATCH.arrow_schema))
        batch = warehouse.put_raw(f"{_BATCHES}day={reserved.day}/", reserved.file.label, folder / "batch.parquet")
    return reserved._replace(batch=batch)


def rounds(warehouse: Warehouse, day: date | None = None, known: Iterable[str] = ()) -> list[Round]:
    """The rounds of one day or of all, oldest first. The `known` batches are included even if they have gone."""
    within = f"day={day}/" if day else ""
    files = [*filter(None, map(RawFile.named, known)), *warehouse.raw_files(_BATCHES + within)]
    batches = {(_day_of(file), file.label): file for file in files}
    found = [
        Round(_day_of(file), file, batches.pop((_day_of(file), file.label), None))
        for file in warehouse.raw_files(_RESERVATIONS + within)
    ]
    found += [Round(_day_of(file), None, file) for file in batches.values()]
    return sorted(found, key=lambda one: (one.day, (one.reservation or one.file).stored_at))


def reservations(warehouse: Warehouse) -> dict[str, date]:
    """The day under which each round is filed, by its label."""
    return {file.label: _day_of(file) for file in warehouse.raw_files(_RESERVATIONS)}


def read_calls(warehouse: Warehouse, one: Round, *, bodies: bool) -> list[Call]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if one.batch is None:
        reservation = msgspec.json.decode(warehouse.read_raw(one.file), type=_Reservation)
        return [question.call(reservation.reserved_at, Outcome.UNCONFIRMED) for question in reservation.questions]
    try:
        with warehouse.store.local(one.batch.key) as path:
            if bodies:
                one.batch.verify(file_sha256(path))
            with pq.ParquetFile(path) as file:
                return msgspec.convert(file.read(None if bodies else list(API_CALLS.comments)).to_pylist(), list[Call])
    except FileNotFoundError as error:
        raise missing(one.batch.key) from error
    except (pa.ArrowException, OSError, msgspec.ValidationError) as error:
        raise DamagedFile(f"{one.batch.key} is damaged ({error}). Restore it from a backup.") from error


def _row_groups(calls: Iterable[Call]) -> Iterator[list[dict[str, Any]]]:
    rows, size = [], 0
    for call in calls:
        rows.append(msgspec.structs.asdict(call))
        size += len(call.body or b"")
        if size >= _ROW_GROUP_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _day_of(file: RawFile) -> date:
    return date.fromisoformat(file.key.split("/")[2].removeprefix("day="))
