"""Where a warehouse's files live: a folder or an S3 prefix."""

from pathlib import Path

from ioclake.errors import UsageError
from ioclake.store.base import Entry, Store
from ioclake.store.folder import FolderStore

__all__ = ["Entry", "Store", "open_store"]


def open_store(home: str) -> Store:
    if "://" in home:
        raise UsageError(f"IOCLAKE_HOME must be a folder or s3://bucket/prefix, not {home!r}.")
    return FolderStore(Path(home))
