"""Where a warehouse's files live: a folder or an S3 prefix."""

from importlib.util import find_spec
from pathlib import Path

from ioclake.errors import UsageError
from ioclake.storage.folder import FolderStore
from ioclake.storage.store import Entry, Store

__all__ = ["Entry", "Store", "open_store"]


def open_store(home: str) -> Store:
    scheme, is_url, _ = home.partition("://")
    if not is_url:
        return FolderStore(Path(home))
    if scheme != "s3":
        raise UsageError(f"IOCLAKE_HOME must be a folder or s3://bucket/prefix, not a {scheme}:// address.")
    if not (find_spec("boto3") and find_spec("fsspec")):
        raise UsageError("A warehouse on S3 needs boto3 and fsspec. Install ioclake with its extra: ioclake[s3].")
    from ioclake.storage.s3 import S3Store

    return S3Store(home)
