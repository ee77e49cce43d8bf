"""The things that a run does."""

from collections.abc import Collection, Sequence
from datetime import date
from enum import StrEnum
from typing import Any

import dagster as dg

from ioclake import calendar
from ioclake.sources.feeds import FEEDS, Feed
from ioclake_pipelines.assets.mount import Mount

_FIRST, _LAST = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
_PUBLISHED = ["indicators", "reports", "catalog", "exports"]
ENRICHMENT_QUEUE = {"dagster-celery/queue": "enrichment"}
"""For runs that may send queries. With Celery workers, the key is bound to one machine's address."""


class Job(StrEnum):
    LOAD = "load_feeds"
    REFETCH = "refetch_feeds"
    FETCH = "fetch_other_feeds"
    PUBLISH = "publish"
    HUNT = "hunt_logs"
    ENRICH = "enrich"
    COMMAND = "command"


Jobs = dict[Job, Any]
"""Dagster does not export the type that `define_asset_job` returns."""


def build_jobs(mount: Mount) -> Jobs:
    def job(name: Job, assets: Sequence[str], description: str, **more: Any) -> tuple[Job, Any]:
        keys = [mount.key(asset) for asset in assets]
        return name, dg.define_asset_job(mount.name(name.value), keys, description=description, **more)

    feeds = [asset for feed in FEEDS for asset in feed_asset_names(feed)]
    return dict(
        [
            job(Job.LOAD, feeds, "Download and parse days of the feeds. A day that is held is not downloaded again."),
            job(Job.REFETCH, feeds, "Download days again, even if they are held. Every revision is kept."),
            job(Job.FETCH, ["other_feeds"], "Fetch the lists and TAXII collections that are due."),
            job(Job.PUBLISH, _PUBLISHED, "Show readers what is loaded. Spends no quota."),
            job(
                Job.HUNT,
                ["other_feeds", "indicators", "sightings"],
                "Hunt the logs that IOCLAKE_LOGS names. Spends no quota.",
            ),
            job(
                Job.ENRICH,
                [*_PUBLISHED, "raw_answers"],
                "Publish, work off the backlog within budget, publish again.",
                tags=ENRICHMENT_QUEUE,
            ),
        ]
    )


def feed_asset_names(feed: Feed) -> tuple[str, str]:
    return f"raw_{feed}_feed", f"{feed}_listings"


def feed_asset_keys(mount: Mount, feeds: Collection[Feed]) -> list[dg.AssetKey]:
    return [mount.key(asset) for feed in sorted(feeds) for asset in feed_asset_names(feed)]


def span_tags(span: Sequence[date]) -> dict[str, str]:
    return {_FIRST: str(span[0]), _LAST: str(span[-1])}


def days_of(run: dg.DagsterRun | dg.RunRequest) -> list[date]:
    one = run.tags.get("dagster/partition")
    first, last = run.tags.get(_FIRST, one), run.tags.get(_LAST, one)
    return calendar.between(date.fromisoformat(first), date.fromisoformat(last)) if first and last else []
