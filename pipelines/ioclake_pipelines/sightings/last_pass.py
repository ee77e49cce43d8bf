"""What the last standing hunt covered, and what it could not read."""

import msgspec

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse

LAST_PASS = "commits/hunts/last_pass.json"


class LastPass(msgspec.Struct, frozen=True, kw_only=True):
    """Each of `logs` has been hunted for all that `listings` hold. Without this record, every log is hunted anew."""

    globs: tuple[str, ...] = ()
    logs: dict[str, str] = {}
    """By a log's fingerprint, which it keeps when it is renamed, the SHA-256 of its index."""
    listings: tuple[str, ...] = ()
    """The keys of the table's files."""
    answers: str = ""
    """A fingerprint of the reports, which give aliases and related values."""
    problems: tuple[str, ...] = ()


def read_last_pass(warehouse: Warehouse) -> LastPass:
    return warehouse.read_if_intact(LAST_PASS, LastPass) or LastPass()


def has_logs_to_hunt(warehouse: Warehouse, settings: Settings) -> bool:
    """True once more after the setting is removed, since that pass clears what the last one left in `status`."""
    return bool(settings.logs or read_last_pass(warehouse).globs)


def log_problems(warehouse: Warehouse, settings: Settings) -> list[str]:
    """A sentence for each log that the last standing hunt could not read, and each glob that matched nothing."""
    last = read_last_pass(warehouse)
    # An analyst's shell may lack the setting that the daemon has.
    return [] if settings.logs and tuple(settings.logs) != last.globs else list(last.problems)
