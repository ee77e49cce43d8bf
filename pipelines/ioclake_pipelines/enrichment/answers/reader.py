"""Readers made from declared fields. Each takes what it can from a JSON value and notes what departs."""

from collections.abc import Callable, Sequence
from typing import Any

from ioclake.sources.fields.shapes import Field, ListOf, MapOf, Origins, Record, Scalar, Shape, Tree
from ioclake_pipelines.enrichment.answers.scalars import CONVERSIONS, Mistyped

Row = dict[str, Any]
Drift = dict[str, tuple[str, Any]]
"""By field path: the problem, and what stood there."""
Reader = Callable[[Any, Drift], Any]


class ObjectReader:
    """Reads one JSON object, and those inside it that the fields' paths lead through, into one flat row."""

    def __init__(self, fields: Sequence[Field], path: str = "", ignored: Sequence[str] = ()) -> None:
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
        declared = {key for key, _, _ in self.leaves} | inner.keys()
        self.required = declared - self.optional
        self.known = declared | set(ignored)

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
            return _scalar_reader(shape, path)
        case Record():
            return _record_reader(shape, path)
        case ListOf():
            return _list_reader(shape, path)
        case MapOf():
            return _map_reader(shape, path)
        case Tree():
            return _tree_reader(shape, path)
        case Origins():
            return _origins_reader(shape, path)


def _scalar_reader(shape: Scalar, path: str) -> Reader:
    convert = CONVERSIONS[shape.reading]

    def read(value: Any, drift: Drift) -> Any:
        if value is None or value == "":
            return None
        try:
            return convert(value)
        except Mistyped as odd:
            if not shape.loose or (odd.salvaged is None and value not in ([], {})):
                drift.setdefault(path, ("mistyped", value))
            return odd.salvaged

    return read


def _record_reader(shape: Record, path: str, ignored: Sequence[str] = ()) -> Reader:
    reader = ObjectReader(shape.fields, path, ignored)

    def read(value: Any, drift: Drift) -> Row | None:
        if shape.shorthand and isinstance(value, str) and value.strip():
            return {shape.shorthand: [value.strip()]}
        members = _object(value, path, drift)
        return reader.fill({}, members, drift) if members else None

    return read


def _list_reader(shape: ListOf, path: str) -> Reader:
    read_item = _reader(shape.item, f"{path}[]")
    plain = isinstance(shape.item, Scalar)

    def read(value: Any, drift: Drift) -> list[Any] | None:
        if (found := _array(value, path, drift)) is None:
            return None
        items = [read_item(item, drift) for item in found]
        if plain and not shape.distinct:
            return items  # Position counts, as among a command's arguments.
        items = [item for item in items if item is not None]
        if shape.distinct and len(items) > 1:
            return list(dict.fromkeys(items) if plain else {repr(item): item for item in items}.values())
        return items

    return read


def _map_reader(shape: MapOf, path: str) -> Reader:
    read_item = _reader(shape.item, f"{path}.*")

    def read(value: Any, drift: Drift) -> Row | None:
        members = _object(value, path, drift)
        return None if members is None else {key: read_item(item, drift) for key, item in members.items()}

    return read


def _tree_reader(shape: Tree, path: str) -> Reader:
    read_node = _record_reader(shape.item, f"{path}[]", ignored=["children"])

    def read(value: Any, drift: Drift) -> list[Row] | None:
        if (roots := _array(value, path, drift)) is None:
            return None
        rows = []
        waiting = [(root, 0) for root in reversed(roots)]
        while waiting:
            node, depth = waiting.pop()
            if row := read_node(node, drift):
                rows.append(row | {"depth": depth})
                if "children" not in node:
                    drift.setdefault(f"{path}[].children", ("missing", None))
                children = _array(node.get("children"), f"{path}[].children", drift) or []
                waiting += [(child, depth + 1) for child in reversed(children)]
        return rows

    return read


def _origins_reader(shape: Origins, path: str) -> Reader:
    read_lists = _map_reader(MapOf(ListOf(shape.item, distinct=True)), path)

    def read(value: Any, drift: Drift) -> list[Row] | None:
        if (lists := read_lists(value, drift)) is None:
            return None
        return [row | {"origin": origin} for origin, rows in lists.items() for row in rows or ()]

    return read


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
