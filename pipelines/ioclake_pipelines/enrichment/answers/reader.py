"""Readers made from declared fields. Each takes what it can from a JSON value and notes what departs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ioclake.sources.fields.scalars import Mistyped, Scalar
from ioclake.sources.fields.shapes import Field, ListOf, MapOf, Origins, Record, Shape, Tree

Row = dict[str, Any]
Drift = dict[str, tuple[str, Any]]
"""By field path: the problem, and what stood there."""
Reader = Callable[[Any, Drift], Any]


class ObjectReader:
    """Reads one JSON object, and those inside it that the fields' paths lead through, into one flat row."""

    def __init__(self, fields: Sequence[Field], path: str = "", unread: Sequence[str] = ()) -> None:
        self.prefix = f"{path}." if path else ""
        self.optional: set[str] = set()
        self.rest: tuple[str, Reader] | None = None
        self.leaves: list[tuple[str, str, Reader]] = []
        inner: dict[str, list[Field]] = {}
        for field in fields:
            head, _, tail = field.path.partition(".")
            key = head.removesuffix("?")
            if key != head:
                self.optional.add(key)
            if tail:
                inner.setdefault(key, []).append(field._replace(path=tail))
            elif key == "*":
                self.rest = field.name, _reader(field.shape, self.prefix + key)
            else:
                self.leaves.append((key, field.name, _reader(field.shape, self.prefix + key)))
        self.inner = {key: ObjectReader(members, self.prefix + key) for key, members in inner.items()}
        self.known = {*(key for key, _, _ in self.leaves), *inner, *unread}
        self.required = self.known - self.optional

    def fill(self, row: Row, source: dict[str, Any], drift: Drift) -> Row:
        for key, column, read in self.leaves:
            value = read(source.get(key), drift)
            if row.get(column) is None:
                row[column] = value
        for key, reader in self.inner.items():
            if members := _object(source.get(key), self.prefix + key, drift):
                reader.fill(row, members, drift)
        if source.keys() != self.known:
            self._compare_keys(row, source, drift)
        return row

    def _compare_keys(self, row: Row, source: dict[str, Any], drift: Drift) -> None:
        for key in self.required - source.keys():
            drift.setdefault(self.prefix + key, ("missing", None))
        extra = {key: value for key, value in source.items() if key not in self.known}
        if self.rest is None:
            for key, value in extra.items():
                drift.setdefault(self.prefix + key, ("extra", value))
        elif extra:
            column, read = self.rest
            row[column] = read(extra, drift)


def _reader(shape: Shape, path: str) -> Reader:
    match shape:
        case Scalar():
            return partial(_scalar, shape, path)
        case Record():
            return partial(_record, ObjectReader(shape.fields, path), shape.shorthand, path)
        case ListOf():
            return partial(_list, _reader(shape.item, f"{path}[]"), shape, path)
        case MapOf():
            return partial(_map, _reader(shape.item, f"{path}.*"), path)
        case Tree():
            return partial(_tree, ObjectReader(shape.item.fields, f"{path}[]", unread=["children"]), path)
        case Origins():
            return partial(_origins, _reader(MapOf(ListOf(shape.item, distinct=True)), path))


def _scalar(shape: Scalar, path: str, value: Any, drift: Drift) -> Any:
    if value is None or value == "":
        return None
    try:
        found = shape.convert(value)
        if type(value) in shape.written_as:
            return found
    except ValueError as error:
        found = error.salvaged if isinstance(error, Mistyped) else None
    if not shape.loose or (found is None and value not in ([], {})):
        drift.setdefault(path, ("mistyped", value))
    return found


def _record(reader: ObjectReader, shorthand: str | None, path: str, value: Any, drift: Drift) -> Row | None:
    if shorthand and isinstance(value, str) and value.strip():
        return {shorthand: [value.strip()]}
    members = _object(value, path, drift)
    return reader.fill({}, members, drift) if members else None


def _list(read_item: Reader, shape: ListOf, path: str, value: Any, drift: Drift) -> list[Any] | None:
    if (found := _array(value, path, drift)) is None:
        return None
    items, plain = [read_item(item, drift) for item in found], isinstance(shape.item, Scalar)
    if plain and not shape.distinct:
        return items  # Position counts, as among a command's arguments.
    items = [item for item in items if item is not None]
    if shape.distinct and len(items) > 1:
        return list(dict.fromkeys(items) if plain else {repr(item): item for item in items}.values())
    return items


def _map(read_item: Reader, path: str, value: Any, drift: Drift) -> Row | None:
    members = _object(value, path, drift)
    return None if members is None else {key: read_item(item, drift) for key, item in members.items()}


def _tree(reader: ObjectReader, path: str, value: Any, drift: Drift) -> list[Row] | None:
    if (roots := _array(value, path, drift)) is None:
        return None
    rows = []
    waiting = [(root, 0) for root in reversed(roots)]
    while waiting:
        node, depth = waiting.pop()
        if members := _object(node, f"{path}[]", drift):
            rows.append(reader.fill({"depth": depth}, members, drift))
            children = _array(members.get("children"), f"{path}[].children", drift) or []
            waiting += [(child, depth + 1) for child in reversed(children)]
    return rows


def _origins(read_lists: Reader, value: Any, drift: Drift) -> list[Row] | None:
    if (lists := read_lists(value, drift)) is None:
        return None
    return [row | {"origin": origin} for origin, rows in lists.items() for row in rows or ()]


def _object(value: Any, path: str, drift: Drift) -> dict[str, Any] | None:
    if isinstance(value, dict):
        return value
    if value is None or value == "":
        return None
    drift.setdefault(path, ("mistyped", value))
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) else None


def _array(value: Any, path: str, drift: Drift) -> list[Any] | None:
    if isinstance(value, list):
        return value
    if value is None or value == "":
        return None
    drift.setdefault(path, ("mistyped", value))
    return [] if value == {} else [value]
