"""`ioclake suppress`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from ioclake.errors import UsageError
from ioclake.settings import load_settings
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.options import EncodingOption, day_option
from ioclake_pipelines.cli.warehouse import finish, open_to_write

app = typer.Typer()


@app.command()
def suppress(
    value: Annotated[
        str | None, typer.Argument(help="A hash, URL, domain, address, range or *.domain, defanged or not.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why it is a false positive.", show_default=False)] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Lift the suppression, or the whole set.")] = False,
    with_urls: Annotated[bool, typer.Option("--with-urls", help="Cover the URLs on a domain or address too.")] = False,
    file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="A set: a list, a table, JSON or a MISP warning list."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The set to replace or undo. Default: the file's name, or the warning list's.")
    ] = None,
    encoding: EncodingOption = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The table's column to read, by name or number. Repeatable."),
    ] = None,
    until: Annotated[date | None, day_option("--until", "The last UTC day on which it holds. Default: no end.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Who decided it. Default: your user name.")] = None,
) -> None:
    """Mark false positives, now and in later listings. They are no longer active, and stay in history with the reason.

    \b
    Examples:
      ioclake suppress cdn.example.com --with-urls --reason "our own CDN"
      ioclake suppress 203.0.113.0/24 --reason "a penetration test" --until 2027-03-31
      ioclake suppress '*.example.com' --undo
      ioclake suppress --from partners.txt --name partners
      ioclake suppress --name partners --undo
    """
    from ioclake.curation import allowlists, suppressions

    if (value is not None) == bool(file or (undo and name)) or (value is not None and name):
        raise UsageError("Give either a value, or a set: --from FILE, or --name NAME with --undo.")
    if (undo and until) or (column and not file):
        raise UsageError("--until cannot go with --undo, and --column needs --from FILE.")
    terms = suppressions.Terms(until, author)
    settings = load_settings()
    warehouse = open_to_write(settings)
    note(f"Writing to {warehouse.store.location}")
    if value is not None and undo:
        news = suppressions.undo_value(warehouse, settings, value, author)
    elif value is not None:
        news = suppressions.suppress_value(warehouse, settings, value, reason, with_urls=with_urls, terms=terms)
    elif file and not undo:
        read = allowlists.read_allowlist(file, with_urls=with_urls, encoding=encoding, columns=column or ())
        note("\n".join(read.notes))
        news = suppressions.suppress_set(warehouse, settings, name or read.name, read.rules, reason, terms)
    else:
        name = allowlists.name_of(file) if file and not name else name or ""
        news = suppressions.undo_set(warehouse, settings, name, author)
    finish(warehouse, settings, news)
