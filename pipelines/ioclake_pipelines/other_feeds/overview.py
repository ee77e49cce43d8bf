"""What `ioclake feed` shows: each feed's terms, state and score."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from ioclake.catalog.views import open_views, working_views
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.engine import named_rows, read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.other_feeds.declaring import find
from ioclake_pipelines.other_feeds.state import feed_states

_SCORE = "listed", "only_here", "first", "median_lead_days", "sighted", "sighted_only_here"
BRIEFLY = "feed", "way", "state", "tlp", "export", *_SCORE


def feed_rows(warehouse: Warehouse, settings: Settings, name: str | None = None) -> list[dict[str, Any]]:
    if name is not None and name not in FEEDS:
        find(warehouse, settings, name)
    states = {one.feed: asdict(one) for one in feed_states(warehouse, settings)}
    with working_views(warehouse, settings, ["feeds", "feed_scores", "feed_days"]) as connection:
        rows = named_rows(connection.execute(read_sql(__file__, "overview")))
    return [row | states.get(row["feed"], {}) for row in rows if name in (None, row["feed"])]


def unresolved_markings(warehouse: Warehouse, settings: Settings, name: str | None = None) -> Iterator[str]:
    with open_views(warehouse, settings, ["unresolved_markings"]) as connection:
        counts = connection.execute("SELECT feed, count(*) FROM unresolved_markings GROUP BY ALL").fetchall()
    for feed, count in counts:
        if name in (None, feed):
            yield (
                f"{feed} uses {counted(count, 'marking')} that it never defined. What they mark counts as TLP:RED "
                "until the definition arrives. The view unresolved_markings has them."
            )
