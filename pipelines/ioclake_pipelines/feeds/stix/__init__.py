"""Reading a package: `archive` opens it, `containers` finds its objects, `rows` and `patterns` make rows of them."""

from ioclake.catalog.feeds import READER_VERSION
from ioclake_pipelines.feeds.stix.archive import check_archive
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.package import Reading, read_package

__all__ = ["READER_VERSION", "PackageError", "Reading", "check_archive", "read_package"]
