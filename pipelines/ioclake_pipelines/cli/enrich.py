"""`ioclake enrich`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ioclake.errors import IoclakeError, UsageError
from ioclake.formatting import Format, write_rows
from ioclake.observables.kinds import Value, defang, recognise
from ioclake.settings import Settings, load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, pasted_text, print_rows, standard_output
from ioclake_pipelines.cli.options import EncodingOption
from ioclake_pipelines.cli.warehouse import open_to_read, open_to_write

app = typer.Typer()


@app.command()
def enrich(
    values: Annotated[
        list[str] | None,
        typer.Argument(
            help="Hashes, URLs, domains or addresses to ask about now, even if answered. With -, those in the text on "
            "standard input."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be spent, and send nothing.")] = False,
    drop_kept: Annotated[
        bool, typer.Option("--drop-kept", help="Drop the requests that were kept for later, and send nothing.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With -, send what the text holds without asking.")] = False,
    disclose: Annotated[
        bool,
        typer.Option("--disclose", help="Send these values even if they are marked above the ceiling for queries."),
    ] = False,
    encoding: EncodingOption = None,
) -> None:
    """Ask the service about the backlog, or about just these values.

    Either way it keeps within today's budget, and then publishes. Values that the budget cannot cover are kept, and
    go first in the next run. The service learns each value that it is asked about, so marked ones stay here.

    \b
    Examples:
      ioclake enrich
      ioclake enrich --dry-run
      ioclake enrich evil.example 203.0.113.7
      ioclake enrich - --yes < advisory.txt
    """
    if drop_kept and (values or dry_run):
        raise UsageError("--drop-kept takes no values, and no --dry-run.")
    if disclose and not values:
        raise UsageError("--disclose is for values that you name. For the backlog, set IOCLAKE_MAX_TLP_QUERIES.")
    settings = load_settings()
    asked = _asked(values or [], encoding)
    if asked and not disclose and Warehouse.exists(settings.home):
        asked = _unmarked((open_to_read if dry_run else open_to_write)(settings), settings, asked)
    if drop_kept:
        _drop_kept(settings)
    elif dry_run:
        _dry_run(settings, asked, disclose)
    else:
        if "-" in (values or ()) and not yes:
            _confirm(asked)
        _enrich(settings, asked, disclose)


def _unmarked(warehouse: Warehouse, settings: Settings, asked: list[Value]) -> list[Value]:
    from ioclake_pipelines.enrichment.requested import requested

    requests = requested(warehouse, settings, asked)
    held = [f"  {_shown(one.value)}  {one.marking}" for one in requests if one.marking]
    if held:
        heading = "These are marked above the ceiling for queries, and are not sent without --disclose:"
        note("\n".join([heading, *held]))
    if len(held) == len(asked):
        raise UsageError("Nothing was sent.")
    return [one.value for one in requests if not one.marking]


def _confirm(asked: list[Value]) -> None:
    """A pasted mail holds more than its indicators: a password-reset link, say."""
    note("\n".join([f"The text holds {counted(len(asked), 'value')}:", *(f"  {_shown(value)}" for value in asked)]))
    answer = None
    if sys.stderr.isatty():
        # Standard input has been read to its end.
        with suppress(OSError), Path("/dev/tty").open(encoding="utf-8", errors="replace") as terminal:
            print("Send them to the service? [y/N] ", end="", file=sys.stderr, flush=True)
            answer = terminal.readline().strip().lower()
    if answer not in ("y", "yes"):
        raise UsageError("Nothing was sent. Add --yes to send them all, or give the ones you want as arguments.")


def _shown(value: Value) -> str:
    return defang(value.kind, value.value)


def _asked(arguments: list[str], encoding: str | None) -> list[Value]:
    from ioclake_pipelines.enrichment.requested import distinct

    asked = [recognise(argument) for argument in arguments if argument != "-"]
    if "-" in arguments:
        from ioclake.lookup.wording import some
        from ioclake_pipelines.enrichment.prose import values_in

        found, passed_over = values_in(pasted_text(encoding))
        if passed_over:
            note(f"Passed over as ranges or file names: {some(passed_over, 10)}. Give a domain as an argument.")
        if not found:
            raise UsageError("The text holds no file hash, URL, domain or IP address.")
        asked += found
    return distinct(asked)


def _enrich(settings: Settings, asked: list[Value], disclose: bool) -> None:
    if not asked:
        Warehouse.open(settings.home)  # with no warehouse there is no backlog, only a wrong IOCLAKE_HOME
    from ioclake_pipelines.cli.runs import running

    with running("enrich", settings, queries=True) as command:
        command.enrich([value.value for value in asked], disclose=disclose)
        if asked:
            _show_states(settings, asked, disclose)


def _show_states(settings: Settings, asked: list[Value], disclose: bool) -> None:
    from ioclake_pipelines.enrichment.requested import requested

    rows = [
        (one.value.kind, one.value.value, one.enrichment, one.verdict, one.malware_family)
        for one in requested(open_to_read(settings), settings, asked, disclose=disclose)
    ]
    print_rows(["kind", "value", "enrichment", "verdict", "malware_family"], rows)


def _dry_run(settings: Settings, asked: list[Value], disclose: bool) -> None:
    from ioclake_pipelines.enrichment.dry_run import Cost, Share, dry_run

    costs, shares = dry_run(open_to_read(settings), settings, asked, disclose=disclose)
    with standard_output():
        write_rows(list(Cost._fields), costs, Format.TABLE)
        if shares:
            print()
            write_rows(list(Share._fields), shares, Format.TABLE)
    if asked:
        print()
        _show_states(settings, asked, disclose)
    note("Nothing was sent. New answers may add pivots, and retries count too.")


def _drop_kept(settings: Settings) -> None:
    from ioclake_pipelines.enrichment.requested import drop_kept
    from ioclake_pipelines.publish.indicators import publish_catalog

    warehouse = open_to_write(settings)
    count, damage = drop_kept(warehouse, settings)
    damage += publish_catalog(warehouse, settings)
    note(f"Dropped {counted(count, 'kept request')}.")
    if damage:
        raise IoclakeError("\n".join(damage))
