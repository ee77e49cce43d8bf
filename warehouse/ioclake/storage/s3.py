"""A store under an S3 prefix."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
from fsspec.implementations.arrow import ArrowFSWrapper
from pyarrow.fs import S3FileSystem

from ioclake.storage.bucket import Bucket
from ioclake.storage.commits import OBJECTS, is_content_named
from ioclake.storage.lease import Lease
from ioclake.storage.scratch import Scratch
from ioclake.storage.store import Entry, Store

LEASE_SECONDS = 30


class S3Store(Store):
    def __init__(self, home: str, lease_seconds: float = LEASE_SECONDS) -> None:
        self._bucket = Bucket(home)
        self._lease_seconds = lease_seconds
        self._held: set[Lease] = set()
        self.location = self._bucket.location
        self.scratch = Scratch()

    def read(self, key: str) -> bytes:
        return self._bucket.get(key).data

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        with self.scratch.folder() as folder:
            path = folder / Path(key).name
            self._bucket.download(key, path)
            yield path

    def put(self, key: str, source: Path) -> None:
        if key.startswith(OBJECTS):
            # Named by content and unseen until a commit lists it, so harmless whoever holds the locks.
            self._bucket.upload(key, source)
            return
        held = tuple(self._held)
        if held and key.startswith("commits/"):
            # The order matters. The version is read, then the locks prove to be still ours, so it is not a later
            # holder's. However long this process is paused after that, the write replaces only that version.
            current = self._bucket.find(key)
            self._renew()
            if not self._bucket.swap(key, source.read_bytes(), current.etag if current else None):
                raise held[0].lost()
        else:
            self._renew()
            self._bucket.upload(key, source)
        # A later holder may have looked before the write arrived. Then the caller must not count on it.
        self._renew()

    def copy(self, source: str, key: str) -> None:
        self._renew()
        self._bucket.copy(source, key)

    def list(self, prefix: str) -> Iterator[Entry]:
        return self._bucket.list(prefix)

    def delete(self, key: str) -> None:
        self._renew()
        self._bucket.delete(key)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        with Lease(self._bucket, name, self._lease_seconds) as lease:
            self._held.add(lease)
            try:
                yield
            finally:
                self._held.discard(lease)

    def address(self, key: str) -> str:
        return f"{self.location}/{key}"

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        # DuckDB's own S3 support is an extension, which it would have to download.
        connection.register_filesystem(_Files(S3FileSystem(**self._bucket.arrow_options())))

    def _renew(self) -> None:
        for lease in tuple(self._held):
            lease.renew()


class _Files(ArrowFSWrapper):  # type: ignore[misc]
    """DuckDB asks for a file's size and age several times a query. Those of a table's file are asked of S3 once."""

    cachable = False

    def __init__(self, filesystem: S3FileSystem) -> None:
        super().__init__(filesystem)
        self._known: dict[str, dict[str, Any]] = {}

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        # The inherited one parses a URL, and would cut a prefix at `#` or `?`.
        return path.removeprefix("s3://")

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        path = self._strip_protocol(path)
        info: dict[str, Any] = self._known.get(path) or super().info(path, **options)
        if is_content_named(path):
            self._known[path] = info
        return info

    def modified(self, path: str) -> datetime:
        modified: datetime = self.info(path)["mtime"]
        return modified
