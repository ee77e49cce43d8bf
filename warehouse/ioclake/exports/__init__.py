"""The indicators that are safe to block, in the formats that other tools load."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from ioclake.errors import UsageError
from ioclake.exports import lines, misp, stix, zeek
from ioclake.exports.selection import EVERYTHING, Filters, counts, selection
from ioclake.observables.kinds import KINDS
from ioclake.settings import Settings
from ioclake.storage.engine import Connection
from ioclake.storage.warehouse import Warehouse

__all__ = ["FORMATS", "Exported", "Filters", "export", "parse_exports", "refresh_exports"]


class Exporter(NamedTuple):
    write: Callable[[Connection, Path], int]
    """Replaces the output, and returns how many indicators it holds."""
    suffix: str


FORMATS: Mapping[str, Exporter] = {
    "stix": Exporter(stix.write, ".stix.json"),
    "misp": Exporter(misp.write, ".misp"),
    "zeek": Exporter(zeek.write, ".intel"),
    "csv": Exporter(lines.write_csv, ".csv"),
    "list": Exporter(lines.write_list, ".txt"),
}


class Exported(NamedTuple):
    written: int
    withheld: dict[str, int]
    """By the reasons of the `withheld` view, and `unwritable` for values that this format cannot carry."""
    path: Path


class Planned(NamedTuple):
    format: str
    out: Path
    filters: Filters


def export(warehouse: Warehouse, settings: Settings, format: str, out: Path, filters: Filters = EVERYTHING) -> Exported:
    """Write the indicators that pass the filters and are not withheld, in place of any earlier export."""
    if format not in FORMATS:
        raise UsageError(f"There is no export format {format!r}. Choose from {', '.join(FORMATS)}.")
    with selection(warehouse, settings, filters) as connection:
        exportable, withheld = counts(connection)
        written = FORMATS[format].write(connection, out)
    if written < exportable:
        withheld["unwritable"] = exportable - written
    return Exported(written, withheld, out)


def parse_exports(settings: Settings) -> dict[str, Planned]:
    """What each entry of `IOCLAKE_EXPORTS` asks for."""
    planned = {}
    for entry in settings.exports:
        format, colon, kind = entry.lower().partition(":")
        if format not in FORMATS or (colon and kind not in KINDS):
            raise UsageError(
                f"IOCLAKE_EXPORTS cannot hold {entry!r}: each entry is a format ({', '.join(FORMATS)}), "
                f"or a format and a kind ({', '.join(KINDS)}), as in list:sha256."
            )
        out = _export_folder(settings) / f"{kind or 'all'}{FORMATS[format].suffix}"
        planned[entry.lower()] = Planned(format, out, Filters(kinds=[kind] if kind else []))
    return planned


def refresh_exports(warehouse: Warehouse, settings: Settings) -> dict[str, Exported]:
    """Write every export that `IOCLAKE_EXPORTS` names."""
    return {entry: export(warehouse, settings, *planned) for entry, planned in parse_exports(settings).items()}


def _export_folder(settings: Settings) -> Path:
    if "://" in (settings.export_dir or settings.home):
        raise UsageError("Exports are written to a folder on this machine. Set IOCLAKE_EXPORT_DIR to one.")
    return Path(settings.export_dir or Path(settings.home, "exports")).expanduser()
