"""The three things that a run does."""

from collections.abc import Collection, Sequence
from datetime import date

import dagster as dg

from ioclake import calendar
from ioclake.sources.feeds import FEEDS, Feed
from ioclake_pipelines.assets.feeds import feed_keys

_FIRST, _LAST = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
_PUBLISHED = ["indicators", "reports", "catalog", "exports"]


def keys_of(feeds: Collection[Feed]) -> list[dg.AssetKey]:
    return [key for feed in sorted(feeds) for key in feed_keys(feed)]


LOAD = dg.define_asset_job("load_feeds", keys_of(FEEDS), description="Download and parse days of the feeds.")
PUBLISH = dg.define_asset_job("publish", _PUBLISHED, description="Show readers what is loaded. Spends no quota.")
ENRICH = dg.define_asset_job(
    "enrich",
    [*_PUBLISHED, "raw_answers"],
    description="Publish, work off the backlog within budget, publish again.",
    # With Celery workers: the key is bound to one machine's address.
    tags={"dagster-celery/queue": "enrichment"},
)


def span_tags(span: Sequence[date]) -> dict[str, str]:
    return {_FIRST: str(span[0]), _LAST: str(span[-1])}


def days_of(run: dg.DagsterRun) -> list[date]:
    one = run.tags.get("dagster/partition")
    first, last = run.tags.get(_FIRST, one), run.tags.get(_LAST, one)
    return calendar.between(date.fromisoformat(first), date.fromisoformat(last)) if first and last else []
