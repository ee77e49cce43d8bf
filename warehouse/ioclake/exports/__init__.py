"""The indicators that are safe to block, in the formats that other tools load."""

from ioclake.exports.formats import FORMATS, Exported, export
from ioclake.exports.selection import Filters
from ioclake.exports.standing import parse_exports, refresh_exports, stale_exports

__all__ = ["FORMATS", "Exported", "Filters", "export", "parse_exports", "refresh_exports", "stale_exports"]
