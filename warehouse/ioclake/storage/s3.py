"""A store under an S3 prefix."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ioclake.storage.bucket import Bucket
from ioclake.storage.lease import Lease
from ioclake.storage.manifest import OBJECTS
from ioclake.storage.scratch import Scratch
from ioclake.storage.store import Entry, Store

LEASE_SECONDS = 30
_LISTING_SECONDS = 30


class S3Store(Store):
    def __init__(self, home: str, lease_seconds: float = LEASE_SECONDS) -> None:
        self._bucket = Bucket(home)
        self._lease_seconds = lease_seconds
        self._held: set[Lease] = set()
        self._objects: dict[str, Entry] = {}
        self._listed_at = time.monotonic()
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
            self._objects[key] = self._bucket.upload(key, source)
            return
        held = tuple(self._held)
        if held and key.startswith("commits/"):
            # The order matters. The version is read, then the locks prove to be still ours, so it is not a later
            # holder's. However long this process is paused after that, the write replaces only that version.
            current = self._bucket.find(key)
            self._prove_locks()
            if not self._bucket.swap(key, source.read_bytes(), current.etag if current else None):
                raise held[0].lost()
        else:
            self._prove_locks()
            self._bucket.upload(key, source)
        # A later holder may have looked before the write arrived. Then the caller must not count on it.
        self._prove_locks()

    def copy(self, source: str, key: str) -> None:
        self._prove_locks()
        self._bucket.copy(source, key)

    def list(self, prefix: str) -> Iterator[Entry]:
        entries = [*self._bucket.list(prefix)]
        if prefix == OBJECTS:
            self._objects, self._listed_at = {entry.key: entry for entry in entries}, time.monotonic()
        return iter(entries)

    def stat(self, keys: Iterable[str]) -> dict[str, Entry]:
        """Objects are not meant to change, so one listing of them all answers for a while."""
        keys = [*keys]
        objects = {key for key in keys if key.startswith(OBJECTS)}
        if objects and (time.monotonic() - self._listed_at > _LISTING_SECONDS or objects - self._objects.keys()):
            self.list(OBJECTS)
        entries = (self._objects.get(key) if key in objects else self._bucket.entry(key) for key in keys)
        return {entry.key: entry for entry in entries if entry}

    def delete(self, key: str) -> None:
        self._prove_locks()
        self._bucket.delete(key)
        self._objects.pop(key, None)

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
        from ioclake.storage.s3_files import S3Files

        # DuckDB's own S3 support is an extension, which it would have to download.
        if connection.filesystem_is_registered(S3Files.protocol):
            connection.unregister_filesystem(S3Files.protocol)
        connection.register_filesystem(S3Files(self, self._bucket))

    def _prove_locks(self) -> None:
        for lease in tuple(self._held):
            lease.prove()
