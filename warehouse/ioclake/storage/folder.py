"""A store in a folder."""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from ioclake.storage.scratch import Scratch, file_lock
from ioclake.storage.store import Entry, Store


class FolderStore(Store):
    folder: Path

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.location = str(self.folder)
        # Inside the folder, so that a finished file moves into place with one rename.
        self.scratch = Scratch(self.folder / "tmp")

    def read(self, key: str) -> bytes:
        return (self.folder / key).read_bytes()

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        yield (self.folder / key).resolve(strict=True)

    def make(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        # A folder that holds other things too keeps its mode.
        if {path.name for path in self.folder.iterdir()} <= {"locks", "tmp", "dagster", ".env"}:
            with suppress(PermissionError):
                _close(self.folder)

    def is_open_to_others(self) -> bool:
        """What is written is as open as what is there, so that nobody who reads a warehouse is shut out."""
        return all(path.is_dir() and path.stat().st_mode & stat.S_IXOTH for path in (self.folder, self.folder / "raw"))

    def put(self, key: str, source: Path) -> None:
        target = self.folder / key
        with file_lock(self._locks(), fcntl.LOCK_SH):  # against `delete`, which removes empty folders
            if not (is_open := self.is_open_to_others()):
                _close(source)
            _make_durably(target.parent, 0o777 if is_open else 0o770)
            flush(source)
            source.replace(target)
            flush(target.parent)

    def copy(self, source: str, key: str) -> None:
        # Not a hard link, through which writing to one would damage the other.
        with self.scratch.folder() as folder:
            self.put(key, shutil.copyfile(self.folder / source, folder / "copy"))

    def keys(self, prefix: str) -> Iterable[str]:
        keys, folders = [], [prefix]
        for folder in folders:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(f"{self.location}/{folder}") as entries:
                for entry in entries:
                    if entry.is_dir():
                        folders.append(f"{folder}{entry.name}/")
                    else:
                        keys.append(folder + entry.name)
        return sorted(keys)

    def list(self, prefix: str) -> Iterator[Entry]:
        return iter(self.stat(self.keys(prefix)).values())

    def stat(self, keys: Iterable[str]) -> dict[str, Entry]:
        entries = {}
        for key in keys:
            try:
                status = os.stat(f"{self.location}/{key}")  # noqa: PTH116 - a Path costs more than the call
            except (FileNotFoundError, NotADirectoryError):
                continue
            # No program can set the time of the last change of status, as one can that of the last write.
            entries[key] = Entry(key, status.st_size, f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}")
        return entries

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)
        with suppress(OSError), file_lock(self._locks()):
            for parent in Path(key).parents[:-2]:
                (self.folder / parent).rmdir()

    def _locks(self) -> Path:
        (self.folder / "locks").mkdir(0o770, parents=True, exist_ok=True)
        return self.folder / "locks"

    def lock(self, name: str) -> AbstractContextManager[None]:
        return file_lock(self._locks() / name, create=True)

    def address(self, key: str) -> str:
        return str(self.folder / key)


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _close(path: Path) -> None:
    path.chmod(path.stat().st_mode & ~stat.S_IRWXO)


def _make_durably(folder: Path, mode: int) -> None:
    if not folder.is_dir():
        _make_durably(folder.parent, mode)
        folder.mkdir(mode, exist_ok=True)
        flush(folder.parent)
