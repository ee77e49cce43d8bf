"""`ioclake feed`."""

import sys
from itertools import chain
from typing import Annotated, Any

import typer

from ioclake.errors import UsageError
from ioclake.formatting import Format
from ioclake.settings import Settings, load_settings
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, print_rows
from ioclake_pipelines.cli.options import ColumnOption, ExportOption, FormatOption, LifetimeOption, TlpOption
from ioclake_pipelines.cli.warehouse import finish, open_or_create, open_to_read, open_to_write

app = typer.Typer()


@app.command()
def feed(
    name: Annotated[str | None, typer.Argument(help="The feed's name. Without one, all are listed.")] = None,
    url: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Poll the list at this address.")] = None,
    taxii: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Poll this TAXII 2.1 collection.")] = None,
    every: Annotated[str | None, typer.Option(metavar="INTERVAL", help="Such as 30m or 1d. At first, 6h.")] = None,
    rolling: Annotated[
        bool | None, typer.Option("--rolling/--no-rolling", help="The list holds only recent additions.")
    ] = None,
    columns: ColumnOption = None,
    tlp: TlpOption = None,
    export: ExportOption = None,
    lifetime: LifetimeOption = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="Fetch it now; without a name, every polled feed.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="With --fetch: believe an empty or thin list.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="IMPORT", help="Delete one import, by id or file name.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the feed's files and rows for good.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Delete without asking.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Declare, fetch or remove a feed beside the service's, or show each feed's state and score.

    A secret goes in IOCLAKE_FEED_<NAME>_TOKEN, _PASSWORD (user:password), _HEADER (Name: value), or _SECRET, which
    stands for {secret} in the address.

    \b
    Examples:
      ioclake feed urlhaus --url https://lists.example/recent.csv --every 6h --tlp clear --export
      ioclake feed isac --taxii https://taxii.example/root/collections/ID/
      ioclake feed isac --fetch
      ioclake feed
      ioclake feed acme-report --remove --yes
    """
    from ioclake_pipelines.other_feeds.declaring import minutes

    terms: dict[str, Any] = {"tlp": tlp, "export": export, "lifetime_days": lifetime, "rolling": rolling}
    terms |= {"columns": columns or None, "every_minutes": None if every is None else minutes(every)}
    if url is not None:
        terms |= {"way": "url", "address": url.strip()}
    if taxii is not None:
        terms |= {"way": "taxii", "address": taxii.strip()}
    terms = {field: value for field, value in terms.items() if value is not None}
    if url is not None and taxii is not None:
        raise UsageError("Give either --url or --taxii.")
    if sum([bool(terms or fetch), undo is not None, remove]) > 1:
        raise UsageError("--remove and --undo each stand alone.")
    if (accept and not fetch) or (yes and not remove and undo is None):
        raise UsageError("--accept goes with --fetch, and --yes with --remove or --undo.")
    if name is None and (terms or remove or accept or undo is not None):
        raise UsageError("Name the feed, as in `ioclake feed urlhaus --url ...`.")
    settings = load_settings()
    if name and remove:
        _remove(settings, name, yes)
    elif name and undo is not None:
        _undo(settings, name, undo)
    elif terms or fetch:
        _change(settings, name, terms, fetch, accept)
    else:
        _list(settings, name, format)


def _change(settings: Settings, name: str | None, terms: dict[str, Any], fetch: bool, accept: bool) -> None:
    from ioclake_pipelines.other_feeds import declaring, fetching, overview
    from ioclake_pipelines.other_feeds.client import check_address

    if name is not None:
        declaring.check_name(name)
    if name and "address" in terms:
        check_address(declaring.Declared(name, address=terms["address"]), settings)
    warehouse = open_or_create(settings) if "address" in terms else open_to_write(settings)
    news: list[str] = []
    problems: list[str] = []
    if name and terms:
        with declaring.feed_lock(warehouse, name):
            if "address" not in terms:
                declaring.find(warehouse, settings, name)
            declared = declaring.declare(warehouse, settings, name, **terms)
        if declared.every_minutes:
            now = "" if fetch else f" `ioclake feed {name} --fetch` does it now."
            news.append(f"{declared.schedule()}, by `ioclake run` or the daemon.{now}")
        news.append(declared.trust())
    if fetch:
        names = (
            [name] if name else [n for n, one in declaring.declared_feeds(warehouse, settings).items() if one.address]
        )
        if not names:
            raise UsageError("No feed has an address to fetch. Declare one with --url or --taxii.")
        for one in names:
            fetched = fetching.fetch(warehouse, settings, one, accept=accept)
            news += fetched.notes
            problems += filter(None, [fetched.problem])
    finish(warehouse, settings, chain(news, overview.unresolved_markings(warehouse, settings, name)), problems)


def _remove(settings: Settings, name: str, yes: bool) -> None:
    from ioclake_pipelines.other_feeds import deleting

    warehouse = open_to_write(settings)
    note(deleting.what_goes(warehouse, settings, name))
    if not yes and not sys.stdin.isatty():
        raise UsageError("Nothing was deleted. Add --yes to go ahead.")
    if not yes:
        typer.confirm("Delete them for good?", abort=True, err=True)
    deleting.remove_feed(warehouse, settings, name)
    finish(warehouse, settings, [f"The feed {name} is removed."])


def _undo(settings: Settings, name: str, which: str) -> None:
    from ioclake_pipelines.other_feeds import deleting

    warehouse = open_to_write(settings)
    undone = deleting.undo_import(warehouse, settings, name, which)
    news = [f"The import {one.id} of {one.day} is deleted from {name}. {one.file}".strip() for one in undone]
    missing = f"{name} has no import {which[:80]!r}, or no longer. `ioclake feed {name}` lists them."
    finish(warehouse, settings, news, [] if undone else [missing])


def _list(settings: Settings, name: str | None, format: Format) -> None:
    from ioclake_pipelines.other_feeds import declaring, imports, overview

    warehouse = open_to_read(settings)
    rows = overview.feed_rows(warehouse, settings, name)
    columns = overview.BRIEFLY if format == Format.TABLE else list(rows[0])
    print_rows(columns, [tuple(row[column] for column in columns) for row in rows], format)
    for row in rows:
        if row["problem"]:
            note(f"{row['feed']}: {row['problem']}")
    if name:
        if declared := declaring.declared_feeds(warehouse, settings).get(name):
            note(f"{declared.schedule()}.\n" * bool(declared.address) + declared.trust())
        if held := imports.imports_of(warehouse, name):
            note(f"It has {counted(len(held), 'import')}. `ioclake feed {name} --undo ID` deletes one.")
        for one in held:
            note(f"  {one.id}  {one.day}  {one.file}")
