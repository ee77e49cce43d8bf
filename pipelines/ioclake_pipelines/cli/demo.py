"""`ioclake demo` and `ioclake simulate`."""

import shlex
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ioclake.formatting import Format, for_people, write_rows
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.ingest import load_and_enrich
from ioclake_pipelines.cli.options import PortOption

app = typer.Typer()

FOLDER = "ioclake-demo"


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
    from ioclake_pipelines.demo import tour
    from ioclake_pipelines.demo.service import simulated

    note("This demo's data is synthetic: it comes from a simulator on this machine, not from the real service.")
    with simulated(tour.demo_settings(Path(FOLDER))) as service:
        load_and_enrich(service, enrich=False)
        settings = tour.add_our_own(service)
        load_and_enrich(settings)
        tour.leave_for_later(settings)
        for title, columns, rows in tour.answers(settings):
            print(f"\n{title}")
            write_rows(columns, rows, Format.TABLE)
        sys.stdout.flush()
        _suggest(tour.sample_value(settings))
        if ui:
            from ioclake_pipelines.ui.server import serve

            serve(settings, port, note)


@app.command()
def simulate(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. Default: any free one.")] = 0,
) -> None:
    """Stand in for the service, with synthetic data, until Ctrl-C. Prints the .env lines that point at it.

    \b
    Example, in an empty folder:
      ioclake simulate > .env &
      ioclake doctor
    """
    from ioclake_pipelines.demo.service import variables
    from ioclake_pipelines.operations.synthetic import DEMO_KEY
    from ioclake_pipelines.simulator import Simulator

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Simulator(api_key=DEMO_KEY, port=port) as simulator:
        print(*(f"{name}={text}" for name, text in variables(simulator.url).items()), sep="\n", flush=True)
        note(f"The simulator serves synthetic data at {simulator.url}, until Ctrl-C. Put its lines in a .env file.")
        threading.Event().wait()


def _suggest(sample: str) -> None:
    command = "ioclake" if shutil.which("ioclake") else shlex.quote(str(Path(sys.executable).with_name("ioclake")))
    note(
        f"\nTry next: open {FOLDER}/brief.html in a browser, run `{command} demo --ui`, or\n  cd {FOLDER}\n"
        f"  {command} status\n"
        f"  {command} lookup {shlex.quote(for_people(sample))}\n"
        f'  {command} sql "FROM indicators WHERE first_seen = current_date - 1 LIMIT 5"'
    )
