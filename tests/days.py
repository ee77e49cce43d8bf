"""Serving and loading days of a chosen size, without Dagster, and moving the clock."""

from datetime import UTC, datetime, timedelta
from functools import cache

from ioclake import calendar
from ioclake.catalog.views import open_views
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.load import load_day
from ioclake_pipelines.publish.indicators import publish_indicators
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.simulator.packages import zipped
from tests.lake import bundle, indicator


@cache
def urls(count, tag=""):
    return [indicator(f"http://h{number}{tag}.example/a") for number in range(count)]


def serve(sim, day, count, tag="", feed="url"):
    sim.packages[feed, day] = zipped(feed, day, bundle(urls(count, tag)))


def load(lake, day, feed="url", **options):
    return load_day(lake.warehouse, lake.settings, feed, day, client=lambda: FeedClient(lake.settings), **options)


def hold(lake, sim, sizes, feed="url"):
    """Load days of these sizes, in this order."""
    for day, count in sizes.items():
        serve(sim, day, count, feed=feed)
        load(lake, day, feed)


def look_again(lake):
    """What a run does to the days that are held. Returns the results by day."""
    wanted = [record for record in gaps.wanted(lake.warehouse, lake.settings) if record.revision]
    return {record.day: load(lake, record.day, record.feed) for record in wanted}


def shown(lake, day, columns="listings, doubt", feed="url"):
    publish_indicators(lake.warehouse, lake.settings)
    query = f"SELECT {columns} FROM feed_days WHERE feed = ? AND feed_date = ?"
    with open_views(lake.warehouse, lake.settings, ["feed_days"]) as connection:
        return connection.execute(query, [feed, day]).fetchone()


def set_clock(monkeypatch, days=0, hour=None):
    """Move ioclake's clock, and the simulator's, from the real time. DuckDB's stays."""

    def now():
        moment = datetime.now(UTC) + timedelta(days=days)
        return moment if hour is None else moment.replace(hour=hour)

    monkeypatch.setattr(calendar, "now", now)
