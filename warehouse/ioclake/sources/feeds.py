"""The feeds. A feed's path, assets, folders and rows in feed_days all follow from its name."""

from typing import Literal, get_args

Feed = Literal["hash", "url"]
FEEDS: tuple[Feed, ...] = get_args(Feed)
