"""`ioclake watch`."""

from typing import Annotated

import typer

from ioclake.errors import IoclakeError, UsageError
from ioclake.formatting import Format
from ioclake.settings import load_settings
from ioclake_pipelines.cli.console import note, print_rows
from ioclake_pipelines.cli.options import FormatOption
from ioclake_pipelines.cli.warehouse import finish, open_to_read, open_to_write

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
    from ioclake.curation.watches import Matches, end_watch, list_watches, set_watch

    if undo and where is not None:
        raise UsageError("Give either --where or --undo.")
    if name is None and (undo or where is not None):
        raise UsageError("Name the watch, as in `ioclake watch acme --where ...`.")
    settings = load_settings()
    if name is not None and (undo or where is not None):
        warehouse = open_to_write(settings)
        note(f"Writing to {warehouse.store.location}")
        news = end_watch(warehouse, settings, name) if where is None else set_watch(warehouse, settings, name, where)
        finish(warehouse, settings, news, exports=False)
        return
    found = list_watches(open_to_read(settings), settings, name)
    print_rows(Matches._fields[:-1], [one[:-1] for one in found], format)
    if not found:
        note("There is no watch yet. Set one with `ioclake watch NAME --where CONDITION`.")
    if problems := [f"Set the watch {one.name} again, or end it. {one.problem}" for one in found if one.problem]:
        raise IoclakeError("\n".join(problems))
