"""Query an ioclake warehouse. The public names are `connect` and `IoclakeError`; every module is internal."""

from ioclake.catalog.views import connect
from ioclake.errors import IoclakeError

__all__ = ["IoclakeError", "connect"]
