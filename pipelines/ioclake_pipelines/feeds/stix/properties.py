"""A producer's own properties: kept as JSON, and read as labels or as the family by how their names end."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict

import msgspec
import pyarrow.parquet as pq

from ioclake.errors import UsageError
from ioclake.settings import variable
from ioclake_pipelines.feeds.stix.objects import LENIENT, Fields, strings

_STANDARD = frozenset((
    *Fields.__struct_fields__,
    *("spec_version", "created_by_ref", "lang", "external_references", "description", "pattern_version"),
    "kill_chain_phases",
    # Those of the observables that are listed by themselves.
    *("value", "hashes", "defanged", "size", "name_enc", "magic_number_hex", "mime_type", "ctime", "mtime", "atime"),
    *("parent_directory_ref", "contains_refs", "content_ref", "resolves_to_refs", "belongs_to_refs", "payload_bin"),
    *("first_observed", "last_observed", "number_observed"),
))  # fmt: skip
_LABELS = re.compile(r"(labels?|tags|(\b|_)tag|classifications?|verdicts?)$")
# The better name first. An address family, or that of an operating system, is no malware.
_FAMILIES = (
    re.compile(r"(?<!address_)(?<!\bos_)(?<!_os_)famil(y|ies)(_?names?)?$"),
    re.compile(r"(threat|malware)_?names?$"),
)
_WORD_GAP = re.compile(r"[\s-]|(?<=[a-z])(?=[A-Z])")
_NO_FAMILY = ("", "-", "n/a", "none", "null", "unknown")

Own = dict[str, msgspec.Raw]
_WHOLE = msgspec.json.Decoder(list[Own])
_PARTS = msgspec.json.Decoder(Own)
_ENCODER = msgspec.json.Encoder()


class Said(NamedTuple):
    """What an object's own properties say."""

    labels: tuple[str, ...] = ()
    family: str | None = None


class Property(NamedTuple):
    name: str
    listings: int
    read_as: str | None
    example: str


def mapped_names(setting: Sequence[str]) -> dict[str, str]:
    """The setting's entries, as what each name is read as."""
    entries = [entry.lower().rpartition("=") for entry in setting]
    for written, (name, _, role) in zip(setting, entries, strict=True):
        if not name or role not in ("labels", "family", "ignore"):
            raise UsageError(
                f"{variable('properties')} cannot hold {written!r}: write NAME=labels, NAME=family or NAME=ignore."
            )
    return {name: role for name, _, role in entries}


def describe_properties(listings: Path, setting: Sequence[str] = ()) -> list[Property]:
    """The properties in a package's listings, the commonest first."""
    reader, counts, examples = Properties(setting), Counter[str](), dict[str, str]()
    with pq.ParquetFile(listings) as file:
        for batch in file.iter_batches(columns=["properties"]):
            for own in map(_PARTS.decode, batch["properties"].drop_null().to_pylist()):
                counts.update(own.keys())
                examples.update((name, bytes(own[name]).decode()[:60]) for name in own.keys() - examples.keys())
    return [Property(name, count, reader.read_as(name), examples[name]) for name, count in counts.most_common()]


class Properties:
    """Reads the objects of one package."""

    def __init__(self, setting: Sequence[str] = ()) -> None:
        self._mapped = mapped_names(setting)

    def read_as(self, name: str) -> str | None:
        role = self._mapped.get(name.lower()) or _role(name)
        return None if role == "ignore" else role

    def read(
        self, texts: Sequence[bytes | msgspec.Raw], names: frozenset[str] | None
    ) -> tuple[list[bytes | None], list[Said]]:
        """For each object, its own properties as JSON, and what they say. `names` is as in `Batch`."""
        owns = _own(texts, names)
        if not any(owns):
            return [None] * len(texts), [Said()] * len(texts)
        for own in owns:
            if "extensions" in own:
                for extension, name, text in _extended(bytes(own.pop("extensions"))):
                    own[f"{extension}.{name}" if name in own else name] = text
        read = set(filter(self.read_as, set[str]().union(*owns)))
        parts = [tuple([(name, bytes(text)) for name, text in own.items() if name in read]) for own in owns]
        said = {some: self._said(some) for some in set(parts)}
        return [_ENCODER.encode(own) if own else None for own in owns], [said[some] for some in parts]

    def _said(self, parts: Sequence[tuple[str, bytes]]) -> Said:
        labels: list[str] = []
        families: list[str] = []
        # Last by name, so that the order of a JSON object's keys decides nothing.
        for name, text in sorted(parts, key=lambda part: (part[0].lower() not in self._mapped, _rank(part[0]), part)):
            texts = [each.strip() for each in strings(LENIENT.decode(text.decode())) or ()]
            if self.read_as(name) == "labels":
                labels += filter(None, texts)
            else:
                families += [each for each in texts if each.lower() not in _NO_FAMILY and not each.isdigit()]
        return Said(tuple(labels), families[0] if families else None)


@lru_cache(maxsize=1024)
def _role(name: str) -> str | None:
    if _rank(name) < len(_FAMILIES):
        return "family"
    return "labels" if _LABELS.search(_WORD_GAP.sub("_", name).lower()) else None


@lru_cache(maxsize=1024)
def _rank(name: str) -> int:
    words = _WORD_GAP.sub("_", name).lower()
    return next((rank for rank, ending in enumerate(_FAMILIES) if ending.search(words)), len(_FAMILIES))


def _own(texts: Sequence[bytes | msgspec.Raw], names: frozenset[str] | None) -> list[Own]:
    if names is not None and names <= _STANDARD:
        return []
    array = b"[%b]" % b",".join(texts)
    if names is not None:
        return _decoder(names - _STANDARD).decode(array)
    return [{name: text for name, text in whole.items() if name not in _STANDARD} for whole in _WHOLE.decode(array)]


@lru_cache(maxsize=16)
def _decoder(names: frozenset[str]) -> msgspec.json.Decoder[list[Own]]:
    """One that takes only these names is three times as fast."""
    own = TypedDict("own", dict.fromkeys(names, msgspec.Raw), total=False)  # type: ignore[misc]
    return msgspec.json.Decoder(list[own])


@lru_cache(maxsize=16)
def _extended(extensions: bytes) -> list[tuple[str, str, msgspec.Raw]]:
    """Each property inside `extensions`, after the name of its extension."""
    if not extensions.startswith(b"{"):
        return [("", "extensions", msgspec.Raw(extensions))]
    found = []
    for extension, text in _PARTS.decode(extensions).items():
        inside = _PARTS.decode(text) if bytes(text).startswith(b"{") else {extension: text}
        found += [(extension, name, value) for name, value in inside.items() if name != "extension_type"]
    return found
