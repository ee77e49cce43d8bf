"""A store in a folder."""

import os
from collections.abc import Iterator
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
        _make_durably(target.parent)
        flush(source)
        source.replace(target)
        flush(target.parent)

    def list(self, prefix: str) -> Iterator[Entry]:
        paths = (Path(parent, name) for parent, _, names in os.walk(self.folder / prefix) for name in names)
        for key in sorted(path.relative_to(self.folder).as_posix() for path in paths):
            with suppress(FileNotFoundError):  # deleted since the walk
                status = (self.folder / key).stat()
                yield Entry(key, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def lock(self, name: str) -> AbstractContextManager[None]:
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        return file_lock(self.folder / "locks" / name, create=True)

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
