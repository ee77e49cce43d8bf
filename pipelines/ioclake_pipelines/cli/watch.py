"""`ioclake watch`."""

from typing import Annotated

import typer

from ioclake.errors import IoclakeError, UsageError
from ioclake.formatting import Format
from ioclake.settings import Settings, load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, print_rows
from ioclake_pipelines.cli.options import FormatOption
from ioclake_pipelines.cli.warehouse import open_to_read, open_to_write

app = typer.Typer()


@app.command()
def watch(
    name: Annotated[str | None, typer.Argument(help="The watch's name. Without one, all are listed.")] = None,
    where: Annotated[
        str | None, typer.Option(metavar="CONDITION", help="One SQL condition over the view indicators.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="End the watch.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say which indicators matter to you. They are enriched first, and the webhook hears of new ones.

    \b
    Examples:
      ioclake watch acme --where "value ILIKE '%acme%' OR family = 'Emotet'"
      ioclake watch
      ioclake watch acme --undo
    """
    if undo and where is not None:
        raise UsageError("Give either --where or --undo.")
    if name is None and (undo or where is not None):
        raise UsageError("Name the watch, as in `ioclake watch acme --where ...`.")
    settings = load_settings()
    if name is not None and (undo or where is not None):
        problems = _change(open_to_write(settings), settings, name, where)
    else:
        problems = _list(open_to_read(settings), settings, name, format)
    if problems:
        raise IoclakeError("\n".join(problems))


def _change(warehouse: Warehouse, settings: Settings, name: str, where: str | None) -> list[str]:
    from ioclake.curation.watches import end_watch, set_watch
    from ioclake_pipelines.publish.indicators import publish_catalog

    change = end_watch(warehouse, settings, name) if where is None else set_watch(warehouse, settings, name, where)
    note(f"Writing to {warehouse.store.location}")
    damage = change.damage + publish_catalog(warehouse, settings)
    if found := change.matches:
        total = counted(found.indicators or 0, "indicator")
        note(f"The watch {name} matches {total} now: {found.active:,} active, {found.pending:,} pending enrichment.")
    else:
        note(f"The watch {name} has ended.")
    if change.replaced not in (None, where):
        note(f"Its condition was: {change.replaced}")
    return damage


def _list(warehouse: Warehouse, settings: Settings, name: str | None, format: Format) -> list[str]:
    from ioclake.curation.watches import Matches, list_watches

    found = list_watches(warehouse, settings, name)
    print_rows(list(Matches._fields[:-1]), [one[:-1] for one in found], format)
    if not found:
        note("There is no watch yet. Set one with `ioclake watch NAME --where CONDITION`.")
    return [f"Set the watch {one.name} again, or end it. {one.problem}" for one in found if one.problem]
