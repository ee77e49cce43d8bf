"""What the warehouse needs from the place that holds it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, TypeVar

import duckdb

from ioclake.storage.scratch import Scratch

T = TypeVar("T")
R = TypeVar("R")


class Entry(NamedTuple):
    key: str
    size: int
    version: str
    """Changes whenever the file is written."""


class Store(ABC):
    """Whole files under keys such as `raw/warehouse.json`. A write is durable and all or nothing."""

    location: str
    """The absolute path or `s3://` address, as shown to people."""

    folder: Path | None = None
    """The folder, where the store is one."""

    scratch: Scratch

    @abstractmethod
    def read(self, key: str) -> bytes:
        """The file's content. Raises FileNotFoundError."""

    @abstractmethod
    def local(self, key: str) -> AbstractContextManager[Path]:
        """The file on this machine's disk, to read while the context lasts. Raises FileNotFoundError."""

    @abstractmethod
    def put(self, key: str, source: Path) -> None:
        """Store a scratch file, which this may move away, in place of any file under that key."""

    @abstractmethod
    def copy(self, source: str, key: str) -> None:
        """Copy a file, in place of any under that key. Raises FileNotFoundError."""

    @abstractmethod
    def list(self, prefix: str) -> Iterator[Entry]:
        """Every file below a prefix that ends in `/`, in key order."""

    @abstractmethod
    def stat(self, keys: Iterable[str]) -> dict[str, Entry]:
        """Those of these files that are there."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove the file if it is there."""

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[object]:
        """Wait for, then hold, a lock among all writers. A dead holder's lock frees itself. Not reentrant."""

    @abstractmethod
    def address(self, key: str) -> str:
        """The name by which DuckDB reads the file."""

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:  # noqa: B027 - a folder needs nothing
        """Let the connection read this store's addresses."""

    def make(self) -> None:  # noqa: B027 - a bucket has its own policy
        """Get ready to hold a new warehouse, which is its owner's and their group's."""

    def keys(self, prefix: str) -> Iterable[str]:
        """The keys of `list`, which some stores find more quickly."""
        return (entry.key for entry in self.list(prefix))

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> Sequence[R]:
        """Do a small request for each item: several at a time, where they go over a network."""
        with ThreadPoolExecutor(8) as pool:
            return list(map(work, items) if self.folder else pool.map(work, items))

    def write(self, key: str, data: bytes) -> None:
        with self.scratch.folder() as folder:
            (folder / "data").write_bytes(data)
            self.put(key, folder / "data")
