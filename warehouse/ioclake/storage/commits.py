"""Commit records: the small JSON files whose replacement makes a set of Parquet files current."""

import msgspec

Files = dict[str, list[str]]
"""Store keys, by table."""


_FORMER_NAMES = {"_histories": "_indicator_summary", "_standings": "_enrichment_state"}


class TablesRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Whole-warehouse tables that change together."""

    files: Files = {}
    parts: dict[str, Files] = {}
    """What was derived from each input, by the input's fingerprint, so that an unchanged input is not read again."""
    inputs: dict[str, list[str]] = {}
    """The raw files behind each part."""

    def __post_init__(self) -> None:
        for files in (self.files, *self.parts.values()):
            for former in _FORMER_NAMES.keys() & files.keys():
                files[_FORMER_NAMES[former]] = files.pop(former)


class Cache(msgspec.Struct, frozen=True, kw_only=True):
    """Files that only make reading quicker. Each holds just what others do, so readers can do without any."""

    views: dict[str, str] = {}
    """The rows of a materialized view, by the fingerprint of all that decides them."""
    packs: dict[str, list[str]] = {}
    """For a file that joins small ones of a table, their keys."""


CACHE = "commits/cache.json"
INDICATORS = "commits/indicators.json"
REPORTS = "commits/reports.json"
SUPPRESSIONS = "commits/suppressions.json"
PUBLISHED = (INDICATORS, REPORTS, SUPPRESSIONS)
