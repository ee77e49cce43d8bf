"""Commands for whoever keeps the warehouse."""

from enum import StrEnum
from typing import Annotated

import msgspec
import typer

from ioclake.catalog import open_views, write_catalog
from ioclake.errors import UsageError
from ioclake.settings import Settings, load_settings
from ioclake.text import counted, printable
from ioclake.values import defang, recognise
from ioclake.warehouse import Warehouse
from ioclake_pipelines.cli.console import note, progress_bar

app = typer.Typer()

PortOption = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port, on 127.0.0.1.")]


class StatusFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


@app.command()
def status(format: Annotated[StatusFormat, typer.Option(help="json is one object.")] = StatusFormat.TABLE) -> None:
    """Show coverage, gaps, budgets, backlog and disk use. Exits with 1 when yesterday is not loaded.

    \b
    Examples:
      ioclake status
      ioclake status --format json
    """
    from ioclake_pipelines.status import describe, read_status

    settings = load_settings()
    found = read_status(Warehouse.open(settings.home), settings)
    if format == StatusFormat.JSON:
        print(msgspec.json.format(msgspec.json.encode(found)).decode())
    else:
        print(*map(printable, describe(found)), sep="\n")
    raise typer.Exit(int(found.stale))


@app.command()
def doctor() -> None:
    """Test the settings and each assumption about the service. Run it first with a real key.

    It asks for three packages and sends four queries, which count against today's budgets.

    \b
    Example:
      ioclake doctor
    """
    from ioclake_pipelines.doctor import Level, examine

    levels = set()
    for finding in examine(load_settings()):
        levels.add(finding.level)
        first, *rest = map(printable, finding.text.split("\n"))
        print(f"{finding.level:<5} {first}", *(f"      {line}" for line in rest), sep="\n", flush=True)
    raise typer.Exit(2 if Level.SETUP in levels else int(Level.FAIL in levels))


@app.command()
def rebuild(
    catalog_only: Annotated[bool, typer.Option("--catalog-only", help="Only renew catalog.duckdb.")] = False,
) -> None:
    """Remake every table and the catalog from raw/, offline. Names any file that is damaged.

    \b
    Examples:
      ioclake rebuild
      ioclake rebuild --catalog-only    # after moving the warehouse
    """
    from ioclake_pipelines import rebuilding

    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    note(f"Writing to {warehouse.store.location}")
    if catalog_only:
        write_catalog(warehouse, settings)
        return
    with progress_bar() as progress:
        task = progress.add_task("Rebuilding", total=None)
        damage, records = rebuilding.rebuild(
            warehouse, settings, lambda done, total: progress.update(task, completed=done, total=total)
        )
    for record in records:
        if record.problem:
            note(f"{record.feed} {record.day} is not loaded: {record.problem}")
    note(f"{sum(bool(record.revision) for record in records)} of {len(records)} packages are loaded.")
    _finish(warehouse, settings, damage)


@app.command()
def suppress(
    value: Annotated[str, typer.Argument(help="A hash, URL, domain or address, defanged or not.")],
    reason: Annotated[str | None, typer.Option(help="Why it is a false positive.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Lift the suppression.")] = False,
) -> None:
    """Mark a value as a false positive. It is no longer active, and stays in history with the reason.

    \b
    Examples:
      ioclake suppress cdn.example.com --reason "our own CDN"
      ioclake suppress cdn.example.com --undo
    """
    from ioclake import suppressions

    if not undo and not (reason or "").strip():
        raise UsageError('Say why, as in --reason "our own CDN".')
    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    damage = suppressions.publish_suppressions(warehouse)
    with open_views(warehouse, settings, ["_histories", "suppressions", "file_reports"]) as connection:
        target = suppressions.as_listed(connection, recognise(value))
        shown = defang(target.kind, target.value)
        if undo and not suppressions.is_suppressed(connection, target):
            raise UsageError(f"{shown} is not suppressed.")
        covered, others = suppressions.covered(connection, target), suppressions.other_hashes(connection, target)
    note(f"Writing to {warehouse.store.location}")
    suppressions.record_suppression(warehouse, target, reason and printable(reason), undo=undo)
    damage += suppressions.publish_suppressions(warehouse)
    write_catalog(warehouse, settings)
    note(f"{shown} is {'no longer ' * undo}suppressed. That covers {counted(covered, 'listed value')}.")
    if not covered and not undo:
        note("It covers that value if a feed lists it later. A host does not cover its URLs: see `ioclake lookup`.")
    if others:
        note(f"The same file is also listed as {' and '.join(others)}, which this does not cover.")
    _finish(warehouse, settings, damage)


def _finish(warehouse: Warehouse, settings: Settings, damage: list[str]) -> None:
    """No asset has run, so nothing else would bring the exports up to date."""
    from ioclake.exports import refresh_exports

    for sentence in dict.fromkeys(damage):
        note(f"Error: {sentence}")
    for name in refresh_exports(warehouse, settings):
        note(f"Refreshed the export {name}.")
    raise typer.Exit(int(bool(damage)))


@app.command()
def ui(port: PortOption = 3000) -> None:
    """Start Dagster's web server and daemon. They keep the warehouse up to date until Ctrl-C or SIGTERM.

    \b
    Example:
      ioclake ui --port 3001
    """
    from ioclake_pipelines.ui import serve

    serve(load_settings(), port, note)
