"""Notes and progress, on standard error."""

import sys
from typing import TYPE_CHECKING

from ioclake.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def note(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def progress_bar() -> "Progress":
    """A bar that moves on a terminal, and is printed once, finished, anywhere else."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True, soft_wrap=True), redirect_stdout=False)
