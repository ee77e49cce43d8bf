"""Folders for work in progress, which a later process can tell from those of a dead one."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ioclake.errors import UsageError


@contextmanager
def file_lock(path: Path, mode: int = fcntl.LOCK_EX, *, create: bool = False) -> Iterator[None]:
    """Hold the kernel's lock on a file or folder. It ends with the process, however that dies."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o666)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def is_abandoned(folder: Path) -> bool:
    """Whether the process that made this scratch folder is done with it, or dead."""
    try:
        with file_lock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return True
    except BlockingIOError:
        return False
    except FileNotFoundError:
        return True


class Scratch:
    def __init__(self, preferred: Path | None = None) -> None:
        self._preferred = preferred

    @cached_property
    def root(self) -> Path:
        """The preferred folder, or one under TMPDIR for someone who may only read the warehouse."""
        if self._preferred:
            nearest = next(path for path in (self._preferred, *self._preferred.parents) if path.exists())
            if os.access(nearest, os.W_OK, effective_ids=True):
                return self._preferred
        return own_temporary_folder() / "work"

    @contextmanager
    def folder(self) -> Iterator[Path]:
        self.root.parent.mkdir(0o770, parents=True, exist_ok=True)
        self.root.mkdir(0o770, exist_ok=True)
        with ExitStack() as stack:
            # A sweep waits for this, so it never finds a folder that is made but not yet locked.
            with file_lock(self.root, fcntl.LOCK_SH):
                path = Path(tempfile.mkdtemp(dir=self.root))
                stack.enter_context(file_lock(path))
            stack.callback(shutil.rmtree, path, ignore_errors=True)
            yield path

    def sweep(self) -> None:
        """Remove what dead processes left."""
        with suppress(FileNotFoundError), file_lock(self.root):
            for path in self.root.iterdir():
                if is_abandoned(path):
                    shutil.rmtree(path, ignore_errors=True)


def own_temporary_folder() -> Path:
    """A folder under TMPDIR that nobody else can read."""
    folder = Path(tempfile.gettempdir(), f"ioclake-scratch-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise UsageError(f"{folder} is not a folder of yours. Remove it, or set TMPDIR to another place.")
    return folder
