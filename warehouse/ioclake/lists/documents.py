"""JSON of any shape as a table: a row for each innermost record, which also has the fields of those around it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ioclake.lists import names
from ioclake.lists.cells import group_of
from ioclake.lists.entries import Account, Block, Refused
from ioclake.lists.tables import MAX_COLUMNS, Numbered, read_rows

# A larger part is decoded a level at a time, since Python's objects take ten times the room of their text.
_WHOLE_BYTES = 1 << 20
_LEVEL = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw] | str)
_ID = re.compile(r"\d+|[0-9a-fA-F-]{16,}|\d{4}-\d\d-\d\d.*")

Fields = dict[str, str]


def opened(part: Any) -> Any:
    """A decoded part. The members of a large one are left to be opened in their turn."""
    if not isinstance(part, msgspec.Raw):
        return part
    return _LEVEL.decode(part) if len(part) > _WHOLE_BYTES else msgspec.json.decode(part)


def read_documents(documents: Iterable[Any], account: Account) -> Iterator[Block]:
    header: list[str] = []
    places: dict[str, int] = {}

    def rows() -> Iterator[Numbered]:
        records = (fields for document in documents for fields in _records(document, "", {}))
        for number, fields in enumerate(records, 1):
            if not fields.keys() <= places.keys():
                header.extend(name for name in fields if name not in places)
                places.update((name, place) for place, name in enumerate(header))
                if len(header) > MAX_COLUMNS:
                    raise Refused(f"{account.name} has over {MAX_COLUMNS:,} different fields. Write it as a table.")
            yield number, [fields.get(name, "") for name in header]

    return read_rows(header, rows(), account)


def _records(part: Any, path: str, around: Fields) -> Iterator[Fields]:
    part = opened(part)
    if isinstance(part, list):
        for item in map(opened, part):
            is_row = isinstance(item, list) and not any(isinstance(cell, dict | list) for cell in item)
            yield from _records({f"#{n}": cell for n, cell in enumerate(item, 1)} if is_row else item, path, around)
    elif not isinstance(part, dict):
        yield around | {path or "list": _text(part)}
    elif _is_keyed(part):
        for key, member in part.items():
            yield from _records(member, path, around | {_joined(path, "key"): key})
    else:
        fields, inner = dict(around), list[tuple[str, Any]]()
        _flatten(part, path, fields, inner)
        rows = (row for name, member in inner for row in _records(member, name, fields))
        yield next(rows, fields)
        yield from rows


def _flatten(record: dict[str, Any], path: str, fields: Fields, inner: list[tuple[str, Any]]) -> None:
    for key, member in record.items():
        name, member = _joined(path, key), opened(member)
        if not isinstance(member, dict | list):
            fields[name] = _text(member)
        elif (names.detail_of(key) or ("",))[0] in ("labels", "family", "tlp") and (said := _names(member)) is not None:
            fields[name] = said
        elif isinstance(member, dict) and not _is_keyed(member):
            _flatten(member, name, fields, inner)
        else:
            inner.append((name, member))


def _names(member: Any) -> str | None:
    """Tags or families, written as words or as objects with a name. None if they hold more than that."""
    items = member if isinstance(member, list) else [member]
    said = [item.get("display_name") or item.get("name") if isinstance(item, dict) else item for item in items]
    nested = any(isinstance(one, list) for item in items if isinstance(item, dict) for one in item.values())
    return ",".join(map(str, said)) if not nested and all(isinstance(one, str) for one in said) else None


def _is_keyed(record: dict[str, Any]) -> bool:
    """Whether the keys are ids or values, and not the names of fields."""
    if len(record) > 200 and all(isinstance(one, dict | list | msgspec.Raw) for one in record.values()):
        return True
    return bool(record) and all(_ID.fullmatch(key) or (re.search("[.:]", key) and group_of(key)) for key in record)


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _text(scalar: object) -> str:
    return "" if scalar is None else str(scalar)
