"""How each feed's last fetch went. It is not raw data: if it is lost, the feed is simply fetched again."""

from datetime import datetime, timedelta

import msgspec

from ioclake import calendar
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.other_feeds.declaring import Declared, declared_feeds, interval

RETRY = timedelta(minutes=30)


class LastFetch(msgspec.Struct):
    address: str | None = None
    tried_at: datetime | None = None
    fetched_at: datetime | None = None
    """When a fetch last went well."""
    error: str | None = None
    doubt: str | None = None
    memory: dict[str, str] = {}

    @property
    def problem(self) -> str | None:
        return self.error or self.doubt


class FeedState(msgspec.Struct, frozen=True):
    feed: str
    way: str
    state: str
    """ok, new, late, doubted or failed; or imported, for a feed that is not fetched."""
    fetched_at: datetime | None
    problem: str | None

    def __str__(self) -> str:
        when = f", last fetched {self.fetched_at:%Y-%m-%d %H:%M} UTC" if self.fetched_at else ""
        return f"{self.state}{when}. {self.problem or ''}".rstrip(" ")


def state_key(name: str) -> str:
    return f"commits/feeds/{name}.json"


def last_fetch(warehouse: Warehouse, feed: Declared) -> LastFetch:
    last = warehouse.read_if_intact(state_key(feed.feed), LastFetch)
    return last if last and last.address == feed.address else LastFetch(feed.address)


def due(warehouse: Warehouse, settings: Settings, *, failed_too: bool = False) -> list[str]:
    """The feeds to fetch now. One that failed waits for `RETRY`, unless `failed_too`."""
    names = []
    for feed in declared_feeds(warehouse, settings).values():
        if feed.every_minutes:
            last, wait = last_fetch(warehouse, feed), timedelta(minutes=feed.every_minutes)
            if last.problem:
                wait = timedelta() if failed_too else min(wait, RETRY)
            # A little early, or a daily timer would fetch a daily feed every other day.
            tried_lately = last.tried_at and timedelta() <= calendar.now() - last.tried_at < wait * 0.95
            if not tried_lately:
                names.append(feed.feed)
    return names


def feed_states(warehouse: Warehouse, settings: Settings) -> list[FeedState]:
    return [_state(warehouse, feed) for feed in declared_feeds(warehouse, settings).values()]


def feed_problems(warehouse: Warehouse, settings: Settings) -> list[str]:
    return [f"{one.feed}: {one.problem}" for one in feed_states(warehouse, settings) if one.problem]


def _state(warehouse: Warehouse, feed: Declared) -> FeedState:
    last = last_fetch(warehouse, feed)
    problem = last.problem
    if not feed.every_minutes:
        state = "imported"
    elif problem:
        state = "failed" if last.error else "doubted"
    elif not last.fetched_at:
        state = "new"
    elif calendar.now() - last.fetched_at > timedelta(days=2, minutes=feed.every_minutes):
        state = "late"
        problem = (
            f"It is due every {interval(feed.every_minutes)}, but was last fetched on {last.fetched_at:%Y-%m-%d}. "
            "Run `ioclake run`, or start the daemon."
        )
    else:
        state = "ok"
    return FeedState(feed.feed, feed.way, state, last.fetched_at, problem)
