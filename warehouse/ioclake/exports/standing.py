"""The exports that `IOCLAKE_EXPORTS` keeps up to date."""

import argparse
import shlex
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple, NoReturn

from ioclake import calendar
from ioclake.catalog import lifetimes
from ioclake.catalog.views import source_fingerprint
from ioclake.errors import IoclakeError, UsageError
from ioclake.exports.formats import FORMATS, Exported, export, exporter_for
from ioclake.exports.selection import Filters
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse, fingerprint

_RECORD = "commits/exports.json"


class Standing(NamedTuple):
    """The arguments of `export`."""

    format: str
    out: Path
    filters: Filters
    state: Path | None
    publish: bool | None


class _Written(NamedTuple):
    source: str
    """A fingerprint of all that the export was made from."""
    day: date


class _Options(argparse.ArgumentParser):
    """Those of `ioclake export`. Commas part words here, so `--kind` and `--verdict` take several."""

    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        for option in ("--kind", "--verdict"):
            self.add_argument(option, nargs="+", action="extend", default=[])
        for option, name in (("--from", "first"), ("--to", "last")):
            self.add_argument(option, dest=name, type=date.fromisoformat)
        for option in ("--out", "--where", "--max-tlp", "--state"):
            self.add_argument(option)
        self.add_argument("--related", action="store_true")
        self.add_argument("--publish", action=argparse.BooleanOptionalAction)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. The options are those of `ioclake export`.")


def parse_exports(settings: Settings) -> dict[str, Standing]:
    """What each entry of `IOCLAKE_EXPORTS` asks for."""
    exports: dict[str, Standing] = {}
    for words in _entries(",".join(settings.exports)):
        entry = shlex.join([words[0].lower(), *words[1:]])
        try:
            exports[entry] = _standing(settings, words)
        except UsageError as error:
            raise UsageError(f"IOCLAKE_EXPORTS cannot hold {entry!r}. {error}") from None
    paths = [path for one in exports.values() for path in (one.out, one.state) if path]
    if shared := [path for path in paths if paths.count(path) > 1]:
        raise UsageError(f"IOCLAKE_EXPORTS has two entries that would write {shared[0]}. Give one an --out.")
    return exports


def refresh_exports(warehouse: Warehouse, settings: Settings) -> dict[str, Exported]:
    """Write every export that `IOCLAKE_EXPORTS` names. One that fails holds up no other, and raises at the end."""
    exports, done, problems = parse_exports(settings), {}, []
    if not exports:
        return {}
    # Or a slow refresh could put an older export over a newer one.
    with warehouse.store.lock("exports"):
        written = _read_record(warehouse)
        now = _Written(_source(warehouse, settings), calendar.today())
        for entry, one in exports.items():
            try:
                done[entry] = export(warehouse, lifetimes.shared(settings), *one, until_taken=True)
                written[str(one.out)] = now._replace(source=fingerprint(now.source, entry))
            except (IoclakeError, OSError) as error:
                problems.append(f"The export `{entry}` was not refreshed. {error}")
        warehouse.commit(_RECORD, written)
    if problems:
        raise IoclakeError("\n".join(problems))
    return done


def stale_exports(warehouse: Warehouse, settings: Settings) -> list[str]:
    """A sentence for each standing export that does not show the warehouse as it is."""
    exports, stale = parse_exports(settings), []
    if not exports:
        return []
    written, source = _read_record(warehouse), _source(warehouse, settings)
    for entry, one in exports.items():
        last = written.get(str(one.out))
        # The consumer of changes takes the file away, and the folder may be on another machine.
        if not last or (not one.state and one.out.parent.is_dir() and not one.out.exists()):
            why = "has not been written"
        elif last.source != fingerprint(source, entry):
            why = "was written before the last change"
        elif last.day < calendar.yesterday():
            why = f"was written on {last.day}, and may hold values that have expired since"
        else:
            continue
        stale.append(f"The export {one.out} is stale: it {why}. `ioclake run` renews it.")
    return stale


def _entries(text: str) -> Iterator[list[str]]:
    """The words of each entry. One starts at each format's name that is not the value of an option."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r\n,;", True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise UsageError(f"IOCLAKE_EXPORTS cannot be read: {str(error).lower()}.") from None
    entry: list[str] = []
    for word in words:
        has_options = len(entry) > 1
        is_format = word.lower().partition(":")[0] in FORMATS if has_options else not word.startswith("-")
        if entry and is_format and entry[-1] not in ("--out", "--state", "--where"):
            yield entry
            entry = []
        entry.append(word)
    if entry:
        yield entry


def _standing(settings: Settings, words: list[str]) -> Standing:
    format, *kinds = words[0].lower().split(":", 1)
    given = _Options().parse_args(words[1:])
    filters = Filters(
        kinds + given.kind, given.verdict, given.first, given.last, given.where, given.related, given.max_tlp
    )
    suffix = exporter_for(format, filters, given.state, given.publish).suffix
    folder = _export_folder(settings)
    out = folder / Path(given.out or f"{'-'.join(filters.kinds) or 'all'}{suffix}").expanduser()
    state = folder / Path(given.state).expanduser() if given.state else None
    return Standing(format, out, filters, state, given.publish)


def _export_folder(settings: Settings) -> Path:
    if "://" in (settings.export_dir or settings.home):
        raise UsageError("Exports are written to a folder on this machine. Set IOCLAKE_EXPORT_DIR to one.")
    return Path(settings.export_dir or Path(settings.home, "exports")).expanduser().absolute()


def _source(warehouse: Warehouse, settings: Settings) -> str:
    """Not every table counts: a new sighting or watch changes no export."""
    files = warehouse.published()
    views = [source_fingerprint(view, files) for view in ("_export_eligibility", "_related_markings", "_lifetimes")]
    return fingerprint(views, settings.max_tlp_exports, settings.misp_publish)


def _read_record(warehouse: Warehouse) -> dict[str, _Written]:
    return warehouse.read_if_intact(_RECORD, dict[str, _Written]) or {}
