"""`ioclake export` and `ioclake unprotect`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from ioclake.errors import UsageError
from ioclake.observables.kinds import KINDS
from ioclake.settings import load_settings
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, print_rows
from ioclake_pipelines.cli.options import day_option
from ioclake_pipelines.cli.warehouse import finish, open_to_read, open_to_write

app = typer.Typer()


@app.command()
def export(
    format: Annotated[str, typer.Argument(metavar="FORMAT", help="stix, misp, zeek, csv, list, urls or rpz.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write or replace; for misp, the folder.")],
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help=f"Only these kinds: {', '.join(KINDS)}.")
    ] = None,
    verdict: Annotated[
        list[str] | None,
        typer.Option(
            "--verdict",
            metavar="VERDICT",
            help="Only these verdicts: malicious, suspicious, benign, unknown, or none (the service has not answered).",
        ),
    ] = None,
    first: Annotated[date | None, day_option("--from", "Last listed on or after this day.")] = None,
    last: Annotated[date | None, day_option("--to", "Last listed on or before this day.")] = None,
    where: Annotated[
        str | None, typer.Option(metavar="CONDITION", help="Only what meets this SQL condition over `indicators`.")
    ] = None,
    related: Annotated[bool, typer.Option("--related", help="Add the malicious values of the view `related`.")] = False,
    max_tlp: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL",
            help="The strictest TLP to export: clear, green, amber, amber+strict or red. "
            "Default: IOCLAKE_MAX_TLP_EXPORTS, which is amber+strict.",
        ),
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write only what changed since the export that last used this file."),
    ] = None,
    publish: Annotated[
        bool | None,
        typer.Option(help="Mark MISP events as published, which mails subscribers. Default: IOCLAKE_MISP_PUBLISH."),
    ] = None,
) -> None:
    """Write the active indicators for another tool.

    What is unsafe to block is left out: the view `withheld` lists it, with the reason.

    \b
    Examples:
      ioclake export stix --out indicators.json
      ioclake export list --kind sha256 --out sha256.txt
      ioclake export zeek --kind url,domain --from 2026-01-01 --out ioclake.intel
      ioclake export misp --verdict malicious --out /srv/feeds/ioclake
      ioclake export urls --out firewall.txt
      ioclake export rpz --related --out ioclake.rpz
      ioclake export csv --where "confidence >= 80" --state firewall.state --out changes.csv
    """
    from ioclake import exports

    format, filters = format.lower(), exports.Filters(kind or (), verdict or (), first, last, where, related, max_tlp)
    settings = load_settings()
    exported = exports.export(open_to_read(settings), settings, format, out, filters, state, publish)
    if exported.changes is None:
        note(f"Wrote {counted(exported.written, 'indicator')} to {out}.")
    else:
        actions = ", ".join(f"{count:,} to {action}" for action, count in exported.changes.items())
        note(f"Wrote the changes to {out}: {actions}. That makes {counted(exported.written, 'indicator')}.")
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in exported.withheld.items())
    note(f"Withheld {sum(exported.withheld.values()):,}: {reasons}." if reasons else "Withheld none.")
    if "unwritable" in exported.withheld:
        note(f"The unwritable values do not fit the {format} format. The stix and csv formats carry them.")
    if format == "misp" and (settings.misp_publish if publish is None else publish):
        note("The events are published, so a MISP server may mail its subscribers.")
    if "protected" in exported.withheld:
        note("`ioclake unprotect` lists the protected values, and lets one through.")


@app.command()
def unprotect(
    value: Annotated[str | None, typer.Argument(help="A domain, *.domain, address, range or front page.")] = None,
    reason: Annotated[str, typer.Option(help="Why it is safe to block.", show_default=False)] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Protect it again.")] = False,
) -> None:
    """Let a protected value into the exports. With no value, list the protected ones that the feeds name.

    Popular sites, public suffixes, public resolvers and very wide ranges are protected: no feed can get them blocked.

    \b
    Examples:
      ioclake unprotect
      ioclake unprotect pastebin.com --reason "blocked by policy"
      ioclake unprotect pastebin.com --undo
    """
    from ioclake.curation import protection

    settings = load_settings()
    if value is None:
        if reason or undo:
            raise UsageError("Name the value.")
        print_rows(protection.COLUMNS, protection.protected_values(open_to_read(settings), settings))
        return
    warehouse = open_to_write(settings)
    finish(warehouse, settings, [protection.unprotect(warehouse, settings, value, reason, undo=undo)])
