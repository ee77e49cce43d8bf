"""A store on S3 as DuckDB reads it: in large blocks, of which the process keeps the latest."""

import threading
from collections import OrderedDict
from datetime import UTC, datetime
from typing import Any

from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

from ioclake.storage.bucket import Bucket
from ioclake.storage.store import Entry, Store

_BLOCK_BYTES = 1 << 20
_KEPT_BYTES = 64 << 20

_blocks: OrderedDict[tuple[str, Entry, int], bytes] = OrderedDict()
_keeping = threading.Lock()


class S3Files(AbstractFileSystem):  # type: ignore[misc]
    protocol = "s3"
    cachable = False

    def __init__(self, store: Store, bucket: Bucket) -> None:
        super().__init__()
        self._store, self._bucket = store, bucket
        self._entries: dict[str, Entry] = {}

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path.removeprefix("s3://")

    def entry(self, path: str) -> Entry:
        """DuckDB asks for a file's size and age several times a query, and a connection keeps to one version."""
        key = self._key(path)
        if key not in self._entries:
            self._entries |= self._store.stat([key])
        if key not in self._entries:
            raise FileNotFoundError(f"{self._store.address(key)} does not exist.")
        return self._entries[key]

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        return {"name": self._strip_protocol(path), "size": self.entry(path).size, "type": "file"}

    def find(self, path: str, **options: Any) -> dict[str, dict[str, Any]]:
        """For patterns, among them the names in which `*`, `?` and `[` are escaped."""
        names = (self._strip_protocol(self._store.address(entry.key)) for entry in self._store.list(self._folder(path)))
        return {name: {"name": name, "type": "file"} for name in names}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, mode: str = "rb", **options: Any) -> "_File":
        return _File(self, path, cache_type="none")

    def read_block_of(self, entry: Entry, number: int) -> bytes:
        """Blocks are counted from the end, where Parquet has its footer."""
        name = self._store.location, entry, number
        if (block := _blocks.get(name)) is None:
            end = entry.size - number * _BLOCK_BYTES
            block = self._bucket.read_range(entry, max(end - _BLOCK_BYTES, 0), end)
        with _keeping:
            _blocks[name] = block
            _blocks.move_to_end(name)
            while len(_blocks) > 64 and sum(map(len, _blocks.values())) > _KEPT_BYTES:
                _blocks.popitem(last=False)
        return block

    def _key(self, path: str) -> str:
        return f"s3://{self._strip_protocol(path)}".removeprefix(f"{self._store.location}/")

    def _folder(self, path: str) -> str:
        folder = f"s3://{self._strip_protocol(path).rstrip('/')}/"
        return self._key(folder) if folder.startswith(f"{self._store.location}/") else ""


class _File(AbstractBufferedFile):  # type: ignore[misc]
    def _fetch_range(self, start: int, end: int) -> bytes:
        entry, pieces = self.fs.entry(self.path), []
        while start < min(end, entry.size):
            number = (entry.size - 1 - start) // _BLOCK_BYTES
            first = max(entry.size - (number + 1) * _BLOCK_BYTES, 0)
            pieces.append(self.fs.read_block_of(entry, number)[start - first : end - first])
            start += len(pieces[-1])
        return b"".join(pieces)
