"""`ioclake suppress`."""

from pathlib import Path
from typing import Annotated

import typer

from ioclake.errors import UsageError
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.export import finish_with_exports
from ioclake_pipelines.cli.options import EncodingOption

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
        typer.Option("--from", metavar="FILE", help="A set: one entry a line, or a MISP warning list."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The set to replace or undo. Default: the file's name, or the warning list's.")
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Mark false positives, now and in later listings. They are no longer active, and stay in history with the reason.

    \b
    Examples:
      ioclake suppress cdn.example.com --with-urls --reason "our own CDN"
      ioclake suppress 203.0.113.0/24 --reason "our offices"
      ioclake suppress '*.example.com' --undo
      ioclake suppress --from partners.txt --name partners
      ioclake suppress --name partners --undo
    """
    from ioclake.curation import allowlists, suppressions
    from ioclake_pipelines.publish.indicators import publish_catalog

    if (value is not None) == bool(file or (undo and name)) or (value is not None and name):
        raise UsageError("Give either a value, or a set: --from FILE, or --name NAME with --undo.")
    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    note(f"Writing to {warehouse.store.location}")
    if value is not None and undo:
        outcome = suppressions.undo_value(warehouse, settings, value)
    elif value is not None:
        outcome = suppressions.suppress_value(warehouse, settings, value, reason, with_urls=with_urls)
    elif file and not undo:
        read = allowlists.read_allowlist(file, with_urls=with_urls, encoding=encoding)
        if not encoding and read.encoding != "utf-8":
            note(f"Read {file} as {read.encoding}. If it is not, name its encoding with --encoding.")
        if read.skipped:
            note(f"Left out {counted(len(read.skipped), 'entry', 'entries')}.\n{allowlists.some(read.skipped)}")
        outcome = suppressions.suppress_set(warehouse, settings, name or read.name, read.rules, reason)
    else:
        outcome = suppressions.undo_set(
            warehouse, settings, allowlists.name_of(file) if file and not name else name or ""
        )
    note("\n".join(outcome.notes))
    finish_with_exports(warehouse, settings, outcome.damage + publish_catalog(warehouse, settings))
