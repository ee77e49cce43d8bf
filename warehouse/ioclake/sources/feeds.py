"""The service's feeds. A feed's path, assets, folders and rows in feed_days all follow from its name."""

from ioclake.errors import UsageError
from ioclake.settings import Settings

Feed = str
"""Any feed's name. The view `feeds` has them all."""
FEEDS: tuple[Feed, ...] = ("hash", "url")


def subscribed(settings: Settings) -> tuple[Feed, ...]:
    """The service's feeds that are not turned off."""
    off = [name.lower() for name in settings.feeds_off]
    if wrong := [name for name in off if name not in FEEDS]:
        raise UsageError(f"IOCLAKE_FEEDS_OFF cannot hold {wrong[0]!r}. The service's feeds are {' and '.join(FEEDS)}.")
    return tuple(feed for feed in FEEDS if feed not in off)
