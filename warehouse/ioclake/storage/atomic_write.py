"""Output files that a reader sees whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ioclake.errors import IoclakeError, UsageError
from ioclake.storage.folder import flush
from ioclake.storage.scratch import file_lock, is_abandoned

_STAGING = ".ioclake-staging-"


@contextmanager
def atomic_write(out: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file to write, which takes the place of `out` if the block ends well."""
    target = resolved(out)
    if out.exists() and not out.is_file():
        raise UsageError(f"{out} is {'a folder' if out.is_dir() else 'not a regular file'}. Name a file to write.")
    with staging(target.parent, out) as stage:
        with (stage / "out").open("w", encoding=encoding, newline="") as file:
            yield file
        move(stage / "out", target)
        flush(target.parent)


def resolved(out: Path) -> Path:
    """Where `out` leads. A symbolic link stays one."""
    if str(out) == "-" or ":/" in str(out):
        raise UsageError("The output replaces the earlier one in a single step, so it needs a path on this machine.")
    return out.expanduser().resolve()


@contextmanager
def staging(folder: Path, out: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, so that its files move into place by renaming."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            with file_lock(folder):
                for left in folder.glob(f"{_STAGING}*"):
                    with suppress(PermissionError):  # another user's
                        if is_abandoned(left):
                            shutil.rmtree(left, ignore_errors=True)
                stage = Path(tempfile.mkdtemp(prefix=_STAGING, dir=folder))
                stack.enter_context(file_lock(stage))
            stack.callback(shutil.rmtree, stage, ignore_errors=True)
            yield stage
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
        raise IoclakeError(f"{out} cannot be written: {cause}.") from error


def move(source: Path, target: Path) -> None:
    """Put a staged file in place, with the permissions and the group of the one that it replaces."""
    with suppress(FileNotFoundError):
        shutil.copymode(target, source)
        with suppress(PermissionError):
            shutil.chown(source, group=target.stat().st_gid)
    flush(source)
    source.replace(target)
