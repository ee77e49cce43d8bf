"""Which feed days a search did not cover, without which "not found" would mean little."""

from datetime import date
from typing import NamedTuple

from ioclake.sources.feeds import FEEDS
from ioclake.storage.engine import Connection, read_sql
from ioclake.text import counted

COVERAGE_VIEWS = ("feed_days", "feeds", "_indicator_summary")
_MAX_RUNS = 8
_SEARCHED = "loaded", "doubted"


class _Run(NamedTuple):
    feed: str
    state: str
    first: date
    last: date
    days: int


def describe_coverage(connection: Connection) -> str:
    runs = [_Run(*row) for row in connection.execute(read_sql(__file__, "coverage")).fetchall()]
    searched = [run for run in runs if run.state in _SEARCHED]
    others = _other_feeds(connection)
    if not searched and others:
        return f"Feeds searched: {others}. No day of the service's feeds is loaded."
    if not searched:
        return "No feed day is loaded, so nothing can match. Load some with `ioclake run`."
    lines = [f"Feed days searched: {min(run.first for run in searched)} to {max(run.last for run in searched)}."]
    for feed in FEEDS:
        if any(run.feed == feed and run.state == "off" for run in runs):
            lines.append(f"The {feed} feed is turned off, so only the days that it has in feed_days were searched.")
        elif gaps := [run for run in runs if run.feed == feed and run.state not in _SEARCHED]:
            lines.append(f"Missing from the {feed} feed, {_spans(gaps)}.")
        if doubted := [run for run in searched if run.feed == feed and run.state == "doubted"]:
            lines.append(f"Doubted in the {feed} feed (empty or thin, so perhaps incomplete), {_spans(doubted)}.")
    if len(lines) == 1:
        lines[0] += " None is missing."
    return "\n".join([*lines, *[f"Other feeds searched: {others}."] * bool(others)])


def _other_feeds(connection: Connection) -> str:
    declared = [feed for (feed,) in connection.execute("SELECT feed FROM feeds WHERE way <> 'service'").fetchall()]
    if not declared:
        return ""
    held = {feed for (feed,) in connection.execute("SELECT DISTINCT unnest(feeds) FROM _indicator_summary").fetchall()}
    if held.isdisjoint([*declared, *FEEDS]):
        return ""
    return ", ".join(feed if feed in held else f"{feed} (which has listed nothing yet)" for feed in sorted(declared))


def _spans(runs: list[_Run]) -> str:
    spans = [
        (f"{run.first}" if run.days == 1 else f"{run.first} to {run.last}")
        + f" ({run.state})" * (run.state not in ("missing", "doubted"))
        for run in runs[-_MAX_RUNS:]
    ]
    earlier = ", and earlier ones (see the view feed_days)" * (len(runs) > _MAX_RUNS)
    return f"{counted(sum(run.days for run in runs), 'day')}: {', '.join(spans)}{earlier}"
