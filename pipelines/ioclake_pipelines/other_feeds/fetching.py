"""Fetching a declared feed, in whichever way it is fetched."""

import traceback
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from ioclake import calendar
from ioclake.errors import IoclakeError, UsageError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.other.days import finish_days
from ioclake_pipelines.other_feeds import polled_list, taxii
from ioclake_pipelines.other_feeds.client import Client
from ioclake_pipelines.other_feeds.declaring import feed_lock, find
from ioclake_pipelines.other_feeds.poll import Poll
from ioclake_pipelines.other_feeds.state import LastFetch, last_fetch, state_key
from ioclake_pipelines.service.redaction import redact

WAYS: dict[str, Callable[[Poll], None]] = {"url": polled_list.fetch, "taxii": taxii.fetch}


class Fetched(NamedTuple):
    notes: list[str]
    problem: str | None
    """Why it failed, or is doubted."""


def fetch(warehouse: Warehouse, settings: Settings, name: str, *, accept: bool = False) -> Fetched:
    """Store what is new, for the caller to publish. The feed's own faults are recorded and returned, not raised."""
    with feed_lock(warehouse, name), warehouse.store.scratch.folder() as folder:
        feed = find(warehouse, settings, name)
        if feed.way not in WAYS:
            raise UsageError(f"{name} has no address to fetch. `ioclake import FILE --feed {name}` adds to it.")
        finish_days(warehouse, name)
        before, now, notes = last_fetch(warehouse, feed), calendar.now(), []
        after = LastFetch(feed.address, now, before.fetched_at)
        try:
            with closing(Client(settings, feed)) as client:
                poll = Poll(warehouse, settings, feed, client, folder, before.memory, accept)
                WAYS[feed.way](poll)
        except (IoclakeError, OSError) as error:
            after.error = redact.text(str(error))
        except Exception:  # noqa: BLE001 - it must hold up no other feed, and its text may hold the secret
            after.error = redact.text(f"The fetch crashed.\n{traceback.format_exc()}")
        else:
            notes = [f"{name}: {redact.text(note)}" for note in poll.notes]
            if poll.doubt:
                after.doubt = redact.text(poll.doubt)
            else:
                after.fetched_at, after.memory = now, poll.memory
        warehouse.commit(state_key(name), after)
    return Fetched(notes, f"{name}: {after.problem}" if after.problem else None)
