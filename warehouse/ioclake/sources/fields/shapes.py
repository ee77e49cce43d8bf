"""How a field of an answer is declared. Its column, its reading and its drift all follow from the one `Field`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ioclake.sources.fields.scalars import DETECTIONS, ENGINES, INTEGER, TEXT, Scalar
from ioclake.storage.table import Column


class Record(NamedTuple):
    fields: Sequence["Field"]
    shorthand: str | None = None
    """The member that a bare string may stand for."""

    @property
    def type(self) -> str:
        return "STRUCT(" + ", ".join(f'"{name}" {type_}' for name, type_, _ in columns(self.fields)) + ")"


class ListOf(NamedTuple):
    item: "Shape"
    distinct: bool = False

    @property
    def type(self) -> str:
        return f"{self.item.type}[]"


class MapOf(NamedTuple):
    item: "Shape"

    @property
    def type(self) -> str:
        return f"MAP(VARCHAR, {self.item.type})"


class Tree(NamedTuple):
    """Records that hold more of their kind in `children`, as one list with parents first and a `depth` from 0."""

    item: Record

    @property
    def type(self) -> str:
        return ListOf(Record([*self.item.fields, Field("depth", INTEGER)])).type


class Origins(NamedTuple):
    """An object of lists, as one list whose records name their list in `origin`."""

    item: Record

    @property
    def type(self) -> str:
        return ListOf(Record([Field("origin", TEXT), *self.item.fields])).type


Shape = Scalar | Record | ListOf | MapOf | Tree | Origins


class Field(NamedTuple):
    path: str
    """Keys joined by dots. A key that ends in `?` may be absent; `*` gathers an object's undeclared keys."""
    shape: Shape
    column: str = ""
    """By default the last key. Of several fields with one column, the first that has a value fills it."""
    comment: str = ""

    @property
    def name(self) -> str:
        return self.column or self.path.rpartition(".")[2].rstrip("?")


def columns(fields: Iterable[Field]) -> list[Column]:
    found: dict[str, Column] = {}
    for field in fields:
        if field.name not in found:
            found[field.name] = Column(field.name, field.shape.type, field.comment)
    return list(found.values())


def under(path: str, *fields: Field) -> list[Field]:
    return [field._replace(path=f"{path}.{field.path}") for field in fields]


def each(shape: Shape, keys: str) -> list[Field]:
    return [Field(key, shape) for key in keys.split()]


def records(*fields: Field, distinct: bool = False) -> ListOf:
    return ListOf(Record(fields), distinct)


TEXTS = ListOf(TEXT, distinct=True)
ANY_TEXTS = ListOf(TEXT._replace(loose=True), distinct=True)


def ratio(path: str) -> list[Field]:
    return [
        Field(path, DETECTIONS, "detections", "How many scan engines flagged it."),
        Field(path, ENGINES, "engines", "How many engines scanned it."),
    ]
