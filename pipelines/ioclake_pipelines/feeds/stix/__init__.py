"""Reading a package: `archive` opens it, `containers` finds its objects, `rows` and `patterns` make rows of them."""

from ioclake_pipelines.feeds.stix.archive import check_archive
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.package import Reading, read_package

READER_VERSION = 2
"""Raise it when a fix should reach the days that are already loaded."""

__all__ = ["READER_VERSION", "PackageError", "Reading", "check_archive", "read_package"]
