"""Showing runs of the Dagster jobs in the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake_pipelines.assets.in_process import Runs, runs_in_process
from ioclake_pipelines.assets.step_log import Watcher
from ioclake_pipelines.cli.console import note, progress_bar
from ioclake_pipelines.demo.service import simulated_for_demo


class Terminal(Watcher):
    def __init__(self) -> None:
        super().__init__()
        self._advance: Callable[[], None] = lambda: None

    def note(self, message: str) -> None:
        note(message)

    def failure(self, error: IoclakeError) -> None:
        if str(error) not in map(str, self.failures):
            note(f"Error: {error}")
            super().failure(error)

    def advance(self) -> None:
        self._advance()

    @contextmanager
    def stage(self, description: str, total: int | None) -> Iterator[None]:
        with progress_bar() as progress:
            task = progress.add_task(description, total=total)
            self._advance = lambda: progress.advance(task)
            yield
            self._advance = lambda: None
            if total is None:
                progress.update(task, total=1, completed=1)


@contextmanager
def dagster_runs(settings: Settings, *, feeds: bool = False, queries: bool = False) -> Iterator[Runs]:
    """On leaving, any failure becomes the exit status."""
    terminal = Terminal()
    with (
        simulated_for_demo(settings) as settings,
        runs_in_process(settings, terminal, feeds=feeds, queries=queries) as runs,
    ):
        yield runs
    if terminal.failures:
        raise typer.Exit(max(error.exit_status for error in terminal.failures))
