"""Each format, and writing one export."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ioclake.errors import UsageError
from ioclake.exports import lines, misp, rpz, stix, zeek
from ioclake.exports.output import Output
from ioclake.exports.selection import EVERYTHING, Filters, selection
from ioclake.exports.state import changes_since
from ioclake.observables.kinds import KINDS
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse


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
    "urls": Exporter(lines.write_urls, ".urls.txt", "host IS NOT NULL", kinds=["url"], removes=False),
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


def export(
    warehouse: Warehouse,
    settings: Settings,
    format: str,
    out: Path,
    filters: Filters = EVERYTHING,
    state: Path | None = None,
    publish: bool | None = None,
    *,
    until_taken: bool = False,
) -> Exported:
    """Write the indicators that pass the filters and are not withheld, in place of any earlier export.

    With a state file, write only what changed since the export that last used it. With `until_taken`, the changes
    of that export are written again, unless its consumer has taken the output away.
    """
    exporter = exporter_for(format, filters, state, publish)
    publish = settings.misp_publish if publish is None else publish
    if exporter.kinds != KINDS:
        filters = replace(filters, kinds=exporter.kinds)
    with (
        selection(warehouse, settings, filters, exporter.carries) as (connection, counts),
        changes_since(connection, format, state, out, until_taken) if state else nullcontext() as changes,
    ):
        exporter.write(Output(connection, format, out, only_changes=bool(state), publish=publish))
    return Exported(counts.get(None, 0), {reason: count for reason, count in counts.items() if reason}, out, changes)


def exporter_for(format: str, filters: Filters, state: Path | None, publish: bool | None) -> Exporter:
    """Refuses options that the format cannot honour."""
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
    if publish is not None and format != "misp":
        raise UsageError("Only the misp format takes --publish or --no-publish.")
    return exporter
