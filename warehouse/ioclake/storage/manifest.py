"""The manifest: the one record that says which files readers see. To publish is to replace it."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

import msgspec

from ioclake.storage.commits import Files
from ioclake.storage.day_records import DayRecord

MANIFEST = "commits/manifest.json"
MANIFEST_COPY = "commits/manifest-copy.json"
"""As of the last whole publish. It knows which tables are the only copy of a lost raw file."""

# A connection that outlives the grace period gets DuckDB's own error, in any client, and that says only the path.
OBJECTS = "objects/reconnect-if-missing/"
"""The tables' files, named by content."""

# These two kinds of part only make reading quicker: each holds what other files do.
MONTHS = "months"
"""A month of a table's small day files in one."""
VIEWS = "views"
"""The rows of a materialized view."""


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """Files that were derived together."""

    version: str
    """Of the recipe. Empty where the part is to be derived again."""
    files: Files
    source: str = ""
    """A fingerprint of all that it was derived from."""
    inputs: list[str] = []
    """The keys that it was derived from, where something needs to know them."""
    only_copy: bool = False
    """One of its inputs is lost, so it was kept and not derived again."""


class Output(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A file under a fixed name, for other tools to read."""

    source: str
    """A fingerprint of all that it was made from."""
    sha256: str
    """Its first 32 digits."""
    version: str = ""
    """What the store then said of the file."""


class Shown(msgspec.Struct, frozen=True):
    """What the outputs show."""

    home: str
    files: str
    """A fingerprint of the published files."""
    source: str
    """A fingerprint of all else that decides the outputs."""


class Manifest(msgspec.Struct, kw_only=True):
    recipes: dict[str, int | str] | None = None
    """The versions of the recipes that made the tables. None until a new warehouse is first published."""
    days: dict[str, tuple[str, DayRecord]] = {}
    """By the key of each published day's record: the version of that file, and what it held."""
    parts: dict[str, dict[str, Part]] = {}
    """All that is derived, by name and partition."""
    damaged: list[str] = []
    """Raw files that could not be read. Each is reported once."""
    checked: dict[str, str] = {}
    """The version of each object when it was last found intact. It is not checked again until that changes."""
    retired: dict[str, tuple[datetime, str]] = {}
    """For each object that is no longer used: since when, and its version then."""
    outputs: dict[str, Output] = {}
    shown: Shown | None = None
    """None while the outputs are being replaced."""

    def day_files(self) -> Files:
        return merged(record.files for _, record in self.days.values())

    def files(self) -> Files:
        """Each table's files."""
        derived = (self.files_of(name) for name in sorted(self.parts) if name not in (MONTHS, VIEWS))
        return merged([self.day_files(), *derived])

    def files_of(self, name: str) -> Files:
        return merged(part.files for part in self.parts.get(name, {}).values())

    def inputs_of(self, name: str) -> set[str]:
        return {key for part in self.parts.get(name, {}).values() for key in part.inputs}

    def objects(self) -> set[str]:
        return {key for files in (self.day_files(), *map(self.files_of, self.parts)) for key in keys_of(files)}

    def fewest(self, keys: Iterable[str]) -> list[str]:
        """Files with the same rows: a month's in place of all of its days'."""
        left, months = dict.fromkeys(keys), []
        for part in self.parts.get(MONTHS, {}).values():
            if all(key in left for key in part.inputs):
                months += keys_of(part.files)
                for key in part.inputs:
                    del left[key]
        return [*months, *left]


def keys_of(files: Files) -> list[str]:
    return list(chain.from_iterable(files.values()))


def merged(many: Iterable[Files]) -> Files:
    files: Files = {}
    for some in many:
        for table, keys in some.items():
            files.setdefault(table, []).extend(keys)
    return files
