"""Which feed days a search did not cover, without which "not found" would mean little."""

from collections.abc import Sequence
from typing import Any

from ioclake.sources.feeds import FEEDS
from ioclake.storage.engine import Connection, read_sql
from ioclake.text import counted

_MAX_RUNS = 8


def describe_coverage(connection: Connection) -> str:
    runs: Sequence[tuple[Any, ...]] = connection.execute(read_sql(__file__, "coverage")).fetchall()
    loaded = [run for run in runs if run[1] == "loaded"]
    if not loaded:
        return "No feed day is loaded, so nothing can match. Load some with `ioclake run`."
    lines = [f"Feed days searched: {min(run[2] for run in loaded)} to {max(run[3] for run in loaded)}."]
    for feed in FEEDS:
        if gaps := [run for run in runs if run[0] == feed and run[1] != "loaded"]:
            spans = [
                (f"{first}" if first == last else f"{first} to {last}") + f" ({status})" * (status != "missing")
                for _, status, first, last, _ in gaps[-_MAX_RUNS:]
            ]
            earlier = ", and earlier ones (see the view feed_days)" * (len(gaps) > _MAX_RUNS)
            total = counted(sum(run[4] for run in gaps), "day")
            lines.append(f"Missing from the {feed} feed, {total}: {', '.join(spans)}{earlier}.")
    return "\n".join(lines) if len(lines) > 1 else f"{lines[0]} None is missing."
