"""What a way of fetching is given, and what it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ioclake import calendar
from ioclake.settings import Settings
from ioclake.storage.warehouse import RawFile, Warehouse
from ioclake_pipelines.feeds.other.days import add_package
from ioclake_pipelines.feeds.other.packages import About, pack, packages_of
from ioclake_pipelines.other_feeds.client import Client
from ioclake_pipelines.other_feeds.declaring import Declared


@dataclass
class Poll:
    """One fetch of one feed."""

    warehouse: Warehouse
    settings: Settings
    feed: Declared
    client: Client
    folder: Path
    """Scratch space."""
    memory: dict[str, str]
    """What the last fetch left for the next. It only saves work, so it may be lost."""
    accept: bool
    """A person has said that a thin list is right."""
    notes: list[str] = field(default_factory=list)
    doubt: str | None = None

    def newest_package(self) -> RawFile | None:
        own = [one for one in packages_of(self.warehouse, self.feed.feed) if one.label == self.feed.way]
        return own[-1] if own else None

    def keep(self, about: About, members: Mapping[str, Path]) -> None:
        package = pack(about, members, self.folder / "package.zip")
        add_package(self.warehouse, self.feed.feed, calendar.today(), self.feed.way, package)
