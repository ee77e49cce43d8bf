"""A store in a folder."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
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

    def put(self, key: str, source: Path) -> None:
        target = self.folder / key
        with file_lock(self._locks(), fcntl.LOCK_SH):  # against `delete`, which removes empty folders
            _make_durably(target.parent)
            flush(source)
            source.replace(target)
            flush(target.parent)

    def copy(self, source: str, key: str) -> None:
        with self.scratch.folder() as folder:
            try:
                (folder / "copy").hardlink_to(self.folder / source)
            except OSError:  # a file system without hard links, or another user's file
                shutil.copyfile(self.folder / source, folder / "copy")
            self.put(key, folder / "copy")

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
        for key in self.keys(prefix):
            try:
                status = os.stat(f"{self.location}/{key}")  # noqa: PTH116 - a Path costs more than the call
            except FileNotFoundError:  # deleted since the walk
                continue
            version = f"{status.st_size}-{status.st_mtime_ns}"
            yield Entry(key, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC), version)

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)
        with suppress(OSError), file_lock(self._locks()):
            for parent in Path(key).parents[:-2]:
                (self.folder / parent).rmdir()

    def _locks(self) -> Path:
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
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


def _make_durably(folder: Path) -> None:
    if not folder.is_dir():
        _make_durably(folder.parent)
        folder.mkdir(exist_ok=True)
        flush(folder.parent)
