"""The one way to derive a table: on a draft of the manifest, which then takes its place in one swap.

A part stands while its recipe's version and its source are the same and its files are intact. Otherwise it is built
again, so to publish is also to repair.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from ioclake.storage.commits import DamagedFile, Files, fingerprint, repaired
from ioclake.storage.joining import put_joined
from ioclake.storage.manifest import MANIFEST, Part, keys_of, merged
from ioclake.storage.table import Table
from ioclake.storage.warehouse import RawFile, Warehouse

# A part is joined with those after it unless it is this many times their size, so their number grows as a logarithm.
_TIER = 4
_ALWAYS_JOINED_BYTES, _NEVER_JOINED_BYTES = 256 << 10, 32 << 20

Reader = Callable[[list[RawFile]], Iterable[tuple[Files, list[str]]]]
"""Makes intact raw files into the files of parts, each with the keys of the raw files that it holds."""


class Draft:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse, self.before = warehouse, warehouse.manifest()
        self.manifest = replace(self.before, parts=dict(self.before.parts))
        self.damage: list[str] = []
        self._stored = self.before

    def parts(self, name: str) -> dict[str, Part]:
        return self.manifest.parts.get(name, {})

    def derive(
        self,
        name: str,
        partition: str,
        version: str,
        source: object,
        build: Callable[[], Files],
        inputs: Sequence[str] = (),
    ) -> None:
        """Build the part, unless it stands."""
        part, source = self.parts(name).get(partition), fingerprint(source)
        if not (part and (part.version, part.source) == (version, source) and self.is_intact(part)):
            self.put(name, self.parts(name) | {partition: Part(version, build(), source, list(inputs))})

    def accumulate(self, name: str, version: str, tables: Sequence[Table], keys: Iterable[str], read: Reader) -> None:
        """Derive tables from raw files that add up. Only those that no standing part holds are read."""
        by_name, parts = {table.name: table for table in tables}, []
        for part in self.parts(name).values():
            intact = self.is_intact(part)
            if intact and part.version == version:
                parts.append(part)
            elif len(self.readable(part.inputs)) < len(part.inputs) and intact:
                files = {one: [put_joined(self.warehouse, by_name[one], part.files[one])] for one in part.files}
                parts.append(Part(version, files, inputs=part.inputs, only_copy=True))
        held = {key for part in parts for key in part.inputs}
        if unread := self.readable(key for key in keys if key not in held):
            parts += [Part(version, files, inputs=inputs) for files, inputs in read(unread)]
            parts = self._with_newest_joined(parts, by_name)
        self.put(name, {fingerprint(part.inputs[0]): part for part in parts})

    def put(self, name: str, parts: dict[str, Part]) -> None:
        self.manifest.parts[name] = parts

    def expire(self, name: str, inputs: Collection[str] | None = None) -> None:
        """Have these parts derived again: all, or those that hold one of the inputs."""
        due = {key for key, part in self.parts(name).items() if inputs is None or set(part.inputs) & set(inputs)}
        self.put(
            name, {key: replace(part, version="") if key in due else part for key, part in self.parts(name).items()}
        )

    def is_intact(self, part: Part) -> bool:
        faults = self.warehouse.faults(keys_of(part.files))
        self.damage += map(repaired, faults.values())
        return not faults

    def readable(self, keys: Iterable[str]) -> list[RawFile]:
        """Those of these raw files that are intact. The others are noted in the manifest."""
        files, damaged = [], set(self.manifest.damaged)
        for file in filter(None, map(RawFile.named, keys)):
            try:
                self.warehouse.check_raw(file)
            except DamagedFile as error:
                self.damage += [] if file.key in damaged else [str(error)]
                damaged.add(file.key)
            else:
                files.append(file)
                damaged.discard(file.key)
        self.manifest.damaged = sorted(damaged)
        return files

    def swap(self) -> bool:
        """Show readers the draft as it now is. Returns whether it differs from what they saw before."""
        self.manifest.checked = self.warehouse.checked_versions(self.manifest.objects())
        if self.manifest != self._stored:
            self._stored = replace(self.manifest, parts=dict(self.manifest.parts))
            self.warehouse.commit(MANIFEST, self._stored)
        return self.manifest != self.before

    def _with_newest_joined(self, parts: list[Part], tables: Mapping[str, Table]) -> list[Part]:
        def size(part: Part) -> int:
            return sum(entry.size for entry in self.warehouse.store.stat(keys_of(part.files)).values())

        kept, newest = parts[:-1], parts[-1:]
        total = size(parts[-1])
        while kept and not kept[-1].only_copy:
            if size(kept[-1]) >= min(max(_TIER * total, _ALWAYS_JOINED_BYTES), _NEVER_JOINED_BYTES):
                break
            total += size(kept[-1])
            newest.insert(0, kept.pop())
        files = {
            name: keys if len(keys) == 1 else [put_joined(self.warehouse, tables[name], keys)]
            for name, keys in merged(part.files for part in newest).items()
        }
        return [*kept, Part(parts[-1].version, files, inputs=[key for part in newest for key in part.inputs])]


def publish(
    warehouse: Warehouse, *steps: Callable[[Draft], object], prepare: Callable[[], list[str]] = list
) -> list[str]:
    """Take the steps on one draft, and swap it in. Returns a sentence for each damaged file that was met.

    `prepare` runs first, without the lock. A step that finds a file decayed starts it all again, and then the part
    that holds the file no longer stands.
    """
    damage: list[str] = []
    met: set[str] = set()
    while True:
        damage += prepare()
        try:
            with drafting(warehouse) as draft:
                for step in steps:
                    step(draft)
            warehouse.damage += damage + draft.damage
            return list(dict.fromkeys(damage + draft.damage))
        except DamagedFile as error:
            if str(error) in met:
                raise
            met.add(str(error))
            damage.append(repaired(error))


@contextmanager
def drafting(warehouse: Warehouse) -> Iterator[Draft]:
    """Hold the one lock of publishing, and swap the draft in if the block ends well."""
    with warehouse.store.lock("publish"):
        draft = Draft(warehouse)
        warehouse.draft = draft.manifest
        try:
            yield draft
            draft.swap()
        finally:
            warehouse.draft = None
