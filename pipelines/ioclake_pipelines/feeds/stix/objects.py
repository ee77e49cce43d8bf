"""One STIX object: its compact JSON, and the few properties that become columns."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import msgspec

from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.limits import PackageError


class Fields(msgspec.Struct, gc=False):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    pattern: str | None = None
    pattern_type: str | None = None
    labels: tuple[str, ...] | None = None
    indicator_types: tuple[str, ...] | None = None
    confidence: Any = None
    created: str | None = None
    modified: str | None = None
    valid_from: str | None = None
    valid_until: str | None = None
    revoked: bool | None = None
    object_marking_refs: tuple[str, ...] | None = None
    granular_markings: Any = None
    relationship_type: str | None = None
    source_ref: str | None = None
    target_ref: str | None = None
    object_refs: Any = None
    is_family: Any = None
    objects: dict[str, Any] | None = None
    """Of 2.0 `observed-data`. A container's array does not decode as this, which is how a run shows that it has one."""


@dataclass
class Batch:
    texts: list[bytes | msgspec.Raw] = field(default_factory=list)
    fields: list[Fields] = field(default_factory=list)
    """For each text."""
    rejects: list[tuple[str | None, str, str]] = field(default_factory=list)
    """Id, reason and original text."""
    names: frozenset[str] | None = None
    """Its objects have no properties but those of `Fields` and these. None where that is not known."""
    characters: int = 0
    """Of the input that `add` has taken. A tiny value counts for the memory that its row takes."""

    def add(self, text: str, value: Any) -> None:
        """Take one JSON value, however odd. `value` is `text` as LENIENT decodes it."""
        self.characters += max(len(text), 100)
        if not isinstance(value, dict):
            self.rejects.append((None, "invalid: not a JSON object", without_surrogates(text)))
            return
        if _too_deep(text, value):
            raise nesting_error()
        fields = _coerced(value)
        try:
            compact = msgspec.json.format(text.encode(), indent=-1)
        except (msgspec.DecodeError, UnicodeEncodeError):
            repaired = json.dumps(_REPAIRING.decode(text), ensure_ascii=False, separators=(",", ":"))
            compact = _replace_surrogates(repaired).encode()
            self.rejects.append((fields.id, _REPAIRED, without_surrogates(text)))
        self.texts.append(compact)
        self.fields.append(fields)


_REPAIRED = (
    "invalid: the object holds a byte that is not UTF-8, a lone surrogate, an unescaped control character or NaN; "
    "the rest of it was read"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_TEXTS = msgspec.json.Decoder(list[msgspec.Raw])
_LINES = msgspec.json.Decoder(msgspec.Raw)
_FIELDS = msgspec.json.Decoder(list[Fields])
_WHOLE = msgspec.json.Decoder(list[dict[str, msgspec.Raw]])
_MOST_NAMES = 100


def _integer(digits: str) -> float:
    # int() refuses thousands of digits.
    return int(digits) if len(digits) < 1000 else float(digits)


def _finite(digits: str) -> float | None:
    number = _integer(digits) if digits.lstrip("-").isdigit() else float(digits)
    return number if abs(number) < float("inf") else None


LENIENT = json.JSONDecoder(strict=False, parse_int=_integer)
_REPAIRING = json.JSONDecoder(strict=False, parse_int=_finite, parse_float=_finite, parse_constant=_finite)


def decode_run(run: str, names: frozenset[str], *, lines: bool) -> Batch | None:
    """A run of whole, well-typed objects, with commas between them unless `lines`. None for any other text.

    A producer uses few property names. `names` are those of the last run, which this one is likely to keep to.
    """
    try:
        array = b"[%b]" % (b",".join(_LINES.decode_lines(run.encode())) if lines else run.encode())
        compact = msgspec.json.format(array, indent=-1)
        try:
            batch = Batch(fields=_only(names).decode(compact), names=names)
        except msgspec.ValidationError:
            batch = Batch(fields=_FIELDS.decode(compact), names=_usable(names.union(*_WHOLE.decode(compact))))
        batch.texts += _TEXTS.decode(compact)
    except (msgspec.DecodeError, UnicodeEncodeError, RecursionError):
        return None
    if not {None, "bundle"}.isdisjoint({fields.type for fields in batch.fields}):
        return None
    shortest_too_deep = 2 * limits.MAX_JSON_DEPTH
    for text in [bytes(text).decode() for text in batch.texts if len(text) > shortest_too_deep]:
        if _many_brackets(text) and _too_deep(text, LENIENT.decode(text)):
            raise nesting_error()
    return batch


@lru_cache(maxsize=16)
def _only(names: frozenset[str]) -> msgspec.json.Decoder[list[Fields]]:
    """It refuses an object that has a property with any other name."""
    fields = {f"other{number}": name for number, name in enumerate(names)}
    others = [(field, msgspec.Raw, None) for field in fields]
    only = msgspec.defstruct("Only", others, bases=(Fields,), rename=fields, forbid_unknown_fields=True)
    return msgspec.json.Decoder(list[only])  # type: ignore[valid-type]


def _usable(names: frozenset[str]) -> frozenset[str] | None:
    plain = len(names) <= _MOST_NAMES and all(name.isprintable() and not {'"', "\\"} & set(name) for name in names)
    return names.difference(Fields.__struct_fields__) if plain else None


def nesting_error() -> PackageError:
    return PackageError(f"An object is nested more deeply than the limit of {limits.MAX_JSON_DEPTH} levels.")


def without_surrogates(text: str) -> str:
    """Text that UTF-8 can hold: a lone surrogate is spelled out."""
    return text.encode(errors="backslashreplace").decode()


def _many_brackets(text: str) -> bool:
    return text.count("[") + text.count("{") > limits.MAX_JSON_DEPTH


def _too_deep(text: str, value: Any) -> bool:
    if len(text) <= 2 * limits.MAX_JSON_DEPTH or not _many_brackets(text):
        return False
    level = [value]
    for _ in range(limits.MAX_JSON_DEPTH):
        children = (child for parent in level for child in (parent.values() if type(parent) is dict else parent))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)


def _coerced(value: dict[str, Any]) -> Fields:
    """A property of the wrong type is taken where it has one reading, and is otherwise left to the object's JSON."""
    get = value.get
    pattern, objects, revoked = get("pattern"), get("objects"), get("revoked")
    return Fields(
        type=_string(get("type")),
        id=_string(get("id")),
        name=_string(get("name")),
        # Surrogates stay: the value that holds one must be refused, not listed as some other value.
        pattern=pattern if isinstance(pattern, str) else None,
        pattern_type=_string(get("pattern_type")),
        labels=strings(get("labels")),
        indicator_types=strings(get("indicator_types")),
        confidence=get("confidence"),
        created=_string(get("created")),
        modified=_string(get("modified")),
        valid_from=_string(get("valid_from")),
        valid_until=_string(get("valid_until")),
        revoked=revoked.strip().lower() in ("true", "1") if isinstance(revoked, str) else revoked == 1,
        object_marking_refs=_marking_refs(get("object_marking_refs")),
        granular_markings=get("granular_markings"),
        relationship_type=_string(get("relationship_type")),
        source_ref=_string(get("source_ref")),
        target_ref=_string(get("target_ref")),
        object_refs=get("object_refs"),
        is_family=get("is_family"),
        objects=objects if isinstance(objects, dict) else None,
    )


def _marking_refs(value: Any) -> tuple[str, ...]:
    """What is no id still stands for a marking, which then cannot be resolved."""
    refs = value if isinstance(value, list) else [value]
    return tuple(_string(ref) or json.dumps(ref)[:200] for ref in refs if ref)


def _string(value: Any) -> str | None:
    if type(value) is str:
        return _replace_surrogates(value)
    return str(value) if type(value) is int else None


def strings(value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    items: Sequence[Any] = value if isinstance(value, list) else [value]
    return tuple(text for text in map(_string, items) if text is not None)


def _replace_surrogates(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
