"""The terminal: notes and progress on standard error, text from standard input."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ioclake.formatting import Format, Rows, write_rows
from ioclake.text import decode, printable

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


@contextmanager
def showing_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, and the function that tells it how much is done, and of how much."""
    with progress_bar() as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def pasted_text(encoding: str | None) -> str:
    if sys.stdin.isatty():
        note("Paste the text, then press Ctrl-D.")
    return standard_input(encoding)


def standard_input(encoding: str | None = None) -> str:
    """All of it. An encoding that was detected is named, unless it is UTF-8: no detector reads a mixed file rightly."""
    text, read_as = decode(sys.stdin.buffer.read(), encoding)
    if not encoding and read_as != "utf-8":
        note(f"Read the input as {read_as}. If it is not, name its encoding with --encoding.")
    return text


@contextmanager
def standard_output() -> Iterator[None]:
    """Stop writing quietly when the reader, such as `head`, has had enough."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_rows(columns: Sequence[str], rows: Rows, format: Format = Format.TABLE) -> None:
    with standard_output():
        write_rows(columns, rows, format)
