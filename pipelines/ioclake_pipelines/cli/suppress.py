"""`ioclake suppress`."""

from typing import Annotated

import typer

from ioclake.catalog.views import open_views, write_catalog
from ioclake.errors import UsageError
from ioclake.observables.kinds import defang, recognise
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted, printable
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.export import finish_with_exports

app = typer.Typer()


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
    from ioclake.curation import suppressions

    if not undo and not (reason or "").strip():
        raise UsageError('Say why, as in --reason "our own CDN".')
    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    damage = suppressions.publish_suppressions(warehouse)
    with open_views(warehouse, settings, ["_indicator_summary", "suppressions", "file_reports"]) as connection:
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
    finish_with_exports(warehouse, settings, damage)
