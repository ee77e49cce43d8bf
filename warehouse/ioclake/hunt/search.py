"""One hunt, from its logs to its hits."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ioclake.catalog.feeds import LISTINGS
from ioclake.catalog.views import open_views, scan
from ioclake.hunt import prefilter
from ioclake.hunt.footer import MOST_SIMILAR, Counts, footer
from ioclake.hunt.logs import Advance, Logs, Stream
from ioclake.hunt.parsing import Unfinished, parse_kept
from ioclake.hunt.tokens import KeySet, keys_of
from ioclake.lookup.coverage import COVERAGE_VIEWS, describe_coverage
from ioclake.settings import Settings
from ioclake.storage.engine import Connection, confine, read_sql, stream_rows
from ioclake.storage.warehouse import Warehouse
from ioclake.text import valid_text

_STATE = ("first_seen", "last_seen", "active", "verdict", "malware_family")
_KNOWLEDGE = ("inactive_reason", "family", "family_source", "labels", "confidence", "tlp", "feeds")
COLUMNS = ("file", "line", "observed", "kind", "value", "match", *_STATE, "time", "client", *_KNOWLEDGE)
SUMMARY_COLUMNS = ("kind", "value", "match", "events", "clients", "first_time", "last_time", *_STATE, *_KNOWLEDGE)


class Options(NamedTuple):
    hosts: bool = False
    active: bool = False
    new_since: date | None = None
    encoding: str | None = None


@contextmanager
def hunting(
    warehouse: Warehouse, settings: Settings, paths: Sequence[str], options: Options, new: Sequence[str] | None = None
) -> Iterator["Hunt"]:
    """A hunt in bounded memory. With `new`, files of `listings`, it may pass over hits on what those do not list."""
    views = [
        "_matches",
        "_on_hosts",
        "_as_hits",
        "_is_too_wide",
        "_event_time",
        "_flagged",
        "_sighting_log",
        *COVERAGE_VIEWS,
    ]
    # Lines that spill stay out of the warehouse, which may be shared or read-only, and away from other users.
    with (
        tempfile.TemporaryDirectory(prefix="ioclake-") as spill,
        open_views(warehouse, settings, views) as connection,
    ):
        # One thread reads the logs, so more than a few only cost memory.
        confine(connection, settings.memory_mb, threads=4, spill=Path(spill))
        sought = "_indicator_summary" if new is None else f"({scan(warehouse, LISTINGS, new)})"
        for name, listed in {"_matchable": "_indicator_summary", "_sought": sought}.items():
            selects = (f"SELECT kind, value, host, canonical_url FROM {table}" for table in (listed, "_flagged"))
            connection.execute(f"CREATE VIEW {name} AS {' UNION ALL '.join(selects)}")
        connection.execute(read_sql(__file__, "landmarks"))
        yield Hunt(connection, Logs(paths, options.encoding), options)


class Hunt:
    """Call `prefilter`, then `match`, then the rest."""

    def __init__(self, connection: Connection, logs: Logs, options: Options) -> None:
        self.connection, self.logs, self._options = connection, logs, options
        landmarks = connection.sql("FROM landmark_tokens WHERE token <> ''").to_arrow_table()
        self.keys = keys_of(landmarks["token"].combine_chunks())
        """Those of the landmarks."""
        connection.register("landmarks", landmarks.append_column("key", pa.array(self.keys)))

    def prefilter(self, advance: Advance = int) -> int:
        """Read the logs, reporting bytes. Returns how many records `match` has to parse."""
        dotless = "SELECT least(min(strlen(token)), 64) FROM landmarks WHERE '.' NOT IN token AND ':' NOT IN token"
        octets = (2, 3) if self._count("landmarks WHERE host IS NULL AND token LIKE '%.'") else ()
        sift = partial(prefilter.sift, KeySet(self.keys), self.connection.execute(dotless).fetchall()[0][0], octets)
        sifted = prefilter.in_threads(sift, self.logs.numbered(advance))
        self.connection.register("stream", Stream(prefilter.SCHEMA, sifted))
        self.connection.execute(read_sql(__file__, "prefilter"))
        if self._options.hosts:
            self.connection.execute("INSERT INTO kept SELECT batch, line, piece FROM near")
        elif self._count("near WHERE may_be_pathless"):
            self.connection.execute(read_sql(__file__, "possible_visits"))
        return self._count("(SELECT DISTINCT * FROM kept)")

    def match(self, advance: Advance = int) -> int:
        """Parse those records, reporting each. Returns the number of hits."""
        parse_kept(self.connection, self.logs, self._unfinished(), advance)
        self.connection.execute("DROP VIEW shows; DROP TABLE seen")
        since = f"DATE '{self._options.new_since}'" if self._options.new_since else "NULL::DATE"
        variables = {"show_hosts": self._options.hosts, "only_active": self._options.active}
        for name, value in (variables | {"most_similar": MOST_SIMILAR, "new_since": since}).items():
            self.connection.execute(f"SET VARIABLE {name} = {value}")
        for step in ("join", "hits", "shown"):
            self.connection.execute(read_sql(__file__, step))
        return self._count("shown")

    def hits(self) -> Iterator[tuple[Any, ...]]:
        """Rows of `COLUMNS`, in the order of the logs."""
        self.connection.execute(
            f"SELECT source, {', '.join(COLUMNS[1:])} FROM shown ORDER BY source, line, event, grade, value"
        )
        for source, *rest in stream_rows(self.connection):
            yield (self.file(source), *rest)

    def by_indicator(self) -> Iterator[tuple[Any, ...]]:
        """Rows of `SUMMARY_COLUMNS`: the active first, then those that the most clients met."""
        self.connection.execute(read_sql(__file__, "by_indicator"))
        return stream_rows(self.connection)

    def file(self, source: int) -> str:
        return valid_text(self.logs.sources[source].name)

    def footer(self) -> str:
        filtered, crowded = (self._count(f"hits WHERE left_out = '{why}'") for why in ("filtered", "crowd"))
        near = 0 if self._options.hosts else self.connection.execute(read_sql(__file__, "near")).fetchall()[0][0]
        counts = Counts(self._count("shown"), filtered, crowded, near)
        coverage = describe_coverage(self.connection)
        return footer(self.logs.sources, counts, coverage, detected=not self._options.encoding)

    def _unfinished(self) -> Unfinished:
        query = (
            "SELECT line, list(DISTINCT (unfinished_bytes, split_part(event, '-', 1))) FROM _sighting_log "
            "WHERE unfinished_bytes IS NOT NULL GROUP BY line"
        )
        return dict(self.connection.execute(query).fetchall())

    def _count(self, rows: str) -> int:
        return int(self.connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0])
