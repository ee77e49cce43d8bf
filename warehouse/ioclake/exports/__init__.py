"""The indicators that are safe to block, in the formats that other tools load."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ioclake.catalog import lifetimes
from ioclake.errors import UsageError
from ioclake.exports import lines, misp, rpz, stix, zeek
from ioclake.exports.output import Output
from ioclake.exports.selection import EVERYTHING, Filters, selection
from ioclake.exports.state import changes_since
from ioclake.observables.kinds import KINDS
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse

__all__ = ["FORMATS", "Exported", "Filters", "export", "parse_exports", "refresh_exports"]


class Exporter(NamedTuple):
    write: Callable[[Output], None]
    """Replaces the output."""
    suffix: str
    carries: str = "true"
    """The SQL condition of the values that it can hold."""
    kinds: Sequence[str] = KINDS
    removes: bool = True
    """Whether it can tell a consumer to forget a value."""


FORMATS: Mapping[str, Exporter] = {
    "stix": Exporter(stix.write, ".stix.json"),
    "misp": Exporter(misp.write, ".misp", misp.CARRIES),
    "zeek": Exporter(zeek.write, ".intel", zeek.CARRIES),
    "csv": Exporter(lines.write_csv, ".csv"),
    "list": Exporter(lines.write_list, ".txt", lines.LIST_CARRIES, removes=False),
    "rpz": Exporter(rpz.write, ".rpz", rpz.CARRIES, kinds=["domain"], removes=False),
}


class Exported(NamedTuple):
    written: int
    """The indicators that the consumer now holds."""
    withheld: dict[str, int]
    """By the reasons of the `withheld` view, and `unwritable` for values that this format cannot carry."""
    path: Path
    changes: dict[str, int] | None = None
    """With a state file, the number of each action."""


class Planned(NamedTuple):
    format: str
    out: Path
    filters: Filters


def export(
    warehouse: Warehouse,
    settings: Settings,
    format: str,
    out: Path,
    filters: Filters = EVERYTHING,
    state: Path | None = None,
) -> Exported:
    """Write the indicators that pass the filters and are not withheld, in place of any earlier export.

    With a state file, write only what changed since the export that last used it.
    """
    exporter = _exporter(format, filters, state)
    filters = replace(filters, kinds=[kind for kind in filters.kinds or KINDS if kind in exporter.kinds])
    with (
        selection(warehouse, settings, filters, exporter.carries) as (connection, counts),
        changes_since(connection, format, state, out) if state else nullcontext() as changes,
    ):
        exporter.write(Output(connection, format, out, only_changes=bool(state), publish=settings.misp_publish))
    return Exported(counts.get(None, 0), {reason: count for reason, count in counts.items() if reason}, out, changes)


def _exporter(format: str, filters: Filters, state: Path | None = None) -> Exporter:
    if format not in FORMATS:
        raise UsageError(f"There is no export format {format!r}. Choose from {', '.join(FORMATS)}.")
    exporter = FORMATS[format]
    if filters.kinds and not set(filters.kinds) & set(exporter.kinds):
        raise UsageError(f"The {format} format holds no {filters.kinds[0]}, only the kind {', '.join(exporter.kinds)}.")
    if state and not exporter.removes:
        others = ", ".join(name for name, other in FORMATS.items() if other.removes)
        raise UsageError(
            f"The {format} format cannot express a removal, so it takes no --state. "
            f"Have its consumer load the whole file each time, or choose from {others}."
        )
    return exporter


def parse_exports(settings: Settings) -> dict[str, Planned]:
    """What each entry of `IOCLAKE_EXPORTS` asks for."""
    planned = {}
    for entry in " ".join(settings.exports).replace(",", " ").split():
        format, colon, kind = entry.lower().partition(":")
        if format not in FORMATS or (colon and kind not in KINDS):
            raise UsageError(
                f"IOCLAKE_EXPORTS cannot hold {entry!r}: each entry is a format ({', '.join(FORMATS)}), "
                f"or a format and a kind ({', '.join(KINDS)}), as in list:sha256."
            )
        out = _export_folder(settings) / f"{kind or 'all'}{FORMATS[format].suffix}"
        filters = Filters(kinds=[kind] if kind else [])
        _exporter(format, filters)
        planned[entry.lower()] = Planned(format, out, filters)
    return planned


def refresh_exports(warehouse: Warehouse, settings: Settings) -> dict[str, Exported]:
    """Write every export that `IOCLAKE_EXPORTS` names."""
    settings = lifetimes.shared(settings)
    return {entry: export(warehouse, settings, *planned) for entry, planned in parse_exports(settings).items()}


def _export_folder(settings: Settings) -> Path:
    if "://" in (settings.export_dir or settings.home):
        raise UsageError("Exports are written to a folder on this machine. Set IOCLAKE_EXPORT_DIR to one.")
    return Path(settings.export_dir or Path(settings.home, "exports")).expanduser()
