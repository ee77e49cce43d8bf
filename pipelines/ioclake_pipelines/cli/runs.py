"""Showing a command's steps in the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from ioclake.settings import Settings
from ioclake_pipelines.cli.console import note, progress_bar
from ioclake_pipelines.demo.service import simulated_for_demo
from ioclake_pipelines.steps.command import Command, command
from ioclake_pipelines.steps.step import Level, Listener

_PREFIXES = {"info": "", "warning": "Warning: ", "error": "Error: "}


class Terminal(Listener):
    def __init__(self) -> None:
        self._advance: Callable[[], None] = lambda: None

    def say(self, level: Level, message: str) -> None:
        if level in _PREFIXES:
            note(_PREFIXES[level] + message)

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
def running(name: str, settings: Settings, *, feeds: bool = False, queries: bool = False) -> Iterator[Command]:
    """The command of this name. On leaving, any failure becomes the exit status."""
    with (
        simulated_for_demo(settings) as settings,
        command(name, settings, Terminal(), feeds=feeds, queries=queries) as steps,
    ):
        yield steps
    if steps.failures:
        raise typer.Exit(max(error.exit_status for error in steps.failures))
