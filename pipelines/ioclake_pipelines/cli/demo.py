"""`ioclake demo`."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from ioclake.catalog.views import open_views
from ioclake.formatting import Format, write_rows
from ioclake.settings import Secret, Settings, as_variables
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.ingest import load_and_enrich
from ioclake_pipelines.cli.options import PortOption

app = typer.Typer()

FOLDER = "ioclake-demo"
_QUESTIONS = {
    "What the warehouse holds": "demo_holdings",
    "The families with the most files": "demo_families",
    "The networks that host the most listed URLs": "demo_networks",
}


@app.command()
def demo(
    ui: Annotated[bool, typer.Option("--ui", help="Then serve Dagster's UI on it, until Ctrl-C.")] = False,
    port: PortOption = 3000,
) -> None:
    """Run the whole job on synthetic data, in ./ioclake-demo.

    The data comes from the bundled simulator. Your own settings are ignored.

    \b
    Examples:
      ioclake demo
      ioclake demo --ui
    """
    from ioclake_pipelines.assets.resources import DEMO_KEY
    from ioclake_pipelines.simulator import Simulator

    note("This demo's data is synthetic: it comes from a simulator on this machine, not from the real service.")
    os.environ["no_proxy"] = "127.0.0.1"  # a proxy cannot reach the simulator
    with Simulator(api_key=DEMO_KEY) as simulator:
        settings = Settings(
            home=str(Path(FOLDER).resolve()),
            base_url=simulator.url,
            api_key=Secret(DEMO_KEY),
            budget_file=330,
            budget_url=330,
            budget_domain=220,
            budget_ip=165,
            rate_per_minute=60_000,
        )
        load_and_enrich(settings)
        _show(settings)
        if ui:
            from ioclake_pipelines.operations.server import serve

            serve(settings, port, note)


def _show(settings: Settings) -> None:
    from ioclake.brief import write_brief
    from ioclake.quota.spending import spending

    warehouse = Warehouse.open(settings.home)
    with open_views(warehouse, settings) as connection:
        for title, name in _QUESTIONS.items():
            answer = connection.sql(read_sql(__file__, name))
            print(f"\n{title}")
            write_rows(answer.columns, answer.fetchall(), Format.TABLE)
        ((sample,),) = connection.sql("SELECT min(value) FROM indicators WHERE malware_family IS NOT NULL").fetchall()
    sys.stdout.flush()
    write_brief(warehouse, settings, Path(FOLDER, "brief.html"), spending(warehouse, settings))
    # So that commands run in that folder find the warehouse, and show its own budgets.
    budgets = [f"{name}={text}\n" for name, text in as_variables(settings).items() if "_BUDGET_" in name]
    Path(FOLDER, ".env").write_text("".join(["IOCLAKE_HOME=.\n", *budgets]))
    command = "ioclake" if shutil.which("ioclake") else shlex.quote(str(Path(sys.executable).with_name("ioclake")))
    note(
        f"\nTry next: open {FOLDER}/brief.html in a browser, run `{command} demo --ui`, or\n  cd {FOLDER}\n"
        f"  {command} status\n"
        f"  {command} lookup {shlex.quote(sample)}\n"
        f'  {command} sql "FROM indicators WHERE first_seen = current_date - 1 LIMIT 5"'
    )
