"""Public macros that need nothing else in their catalog.

DuckDB looks up the names in a view where the view is, but those in a macro where it is called. In a catalog that is
attached under another name, a macro thus finds none of the views and macros beside it. So they are written out in it.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ioclake.storage.engine import Connection, read_sql

Node = dict[str, Any]
"""Of DuckDB's syntax tree, as json_serialize_sql gives it."""


def inlined_macros(connection: Connection, varying: Iterable[str]) -> list[str]:
    """A statement for each public table macro of the current database. `with_selects` completes it."""
    definitions = {row[:2]: row[2:] for row in connection.execute(read_sql(__file__, "definitions")).fetchall()}
    definitions |= {("view", name): ([], f"FROM __select_{name}") for name in varying}
    inliner = _Inliner(connection, definitions)
    return [
        f"CREATE OR REPLACE MACRO {name}({', '.join(parameters)}) AS TABLE {inliner.inlined(body)}"
        for (kind, name), (parameters, body) in definitions.items()
        if kind == "table_macro" and not name.startswith("_")
    ]


def with_selects(statement: str, selects: Mapping[str, str]) -> str:
    """Put in what each varying view selects now."""
    return re.sub(r"\b__select_(\w+)", lambda found: f"({selects[found[1]]})", statement)


class _Inliner:
    def __init__(self, connection: Connection, definitions: Mapping[Any, Any]) -> None:
        self._connection, self._definitions = connection, definitions
        self._trees: dict[str, Node] = {}

    def inlined(self, select: str) -> str:
        tree = self._expanded(self._parsed(select), frozenset())
        return self._call("json_deserialize_sql(?)", json.dumps({"statements": [{"node": tree}]}))

    def _expanded(self, node: Any, ctes: frozenset[str]) -> Any:
        if isinstance(node, list):
            return [self._expanded(each, ctes) for each in node]
        if not isinstance(node, dict):
            return node
        match node:
            case {"type": "BASE_TABLE", "table_name": name} if name not in ctes and ("view", name) in self._definitions:
                return _subquery(node, name, self._expanded(self._body("view", name, []), frozenset()))
            case {"type": "TABLE_FUNCTION", "function": {"function_name": "query_table", "arguments": [argument]}}:
                name = argument["expression"]["literal"]["text"]
                table = self._parsed(f'FROM "{name}"')["from_table"]
                return self._expanded(table | {"alias": node["alias"]}, ctes)
            case {"type": "TABLE_FUNCTION", "function": {"function_name": name, "arguments": arguments}} if (
                "table_macro",
                name,
            ) in self._definitions:
                return _subquery(node, name, self._expanded(self._body("table_macro", name, arguments), ctes))
            case {"class": "FUNCTION", "function_name": name} if ("macro", name) in self._definitions:
                (expression,) = self._body("macro", name, node["arguments"])["select_list"]
                return self._expanded(expression, ctes) | {"alias": node["alias"]}
            case {"cte_map": {"map": entries}}:
                expanded = []
                for entry in entries:
                    expanded.append(self._expanded(entry, ctes))
                    ctes |= {entry["key"]}
                rest = {key: self._expanded(value, ctes) for key, value in node.items() if key != "cte_map"}
                return rest | {"cte_map": {"map": expanded}}
        return {key: self._expanded(value, ctes) for key, value in node.items()}

    def _body(self, kind: str, name: str, arguments: list[Node]) -> Node:
        parameters, select = self._definitions[kind, name]
        values = dict(zip(parameters, (argument["expression"] for argument in arguments), strict=True))

        def substituted(node: Any) -> Any:
            match node:
                case list():
                    return [substituted(each) for each in node]
                case {"class": "COLUMN_REF", "column_names": [column]} if column in values:
                    return values[column] | {"alias": node["alias"]}
                case dict():
                    return {key: substituted(value) for key, value in node.items()}
            return node

        body: Node = substituted(self._parsed(select))
        return body

    def _parsed(self, select: str) -> Node:
        if select not in self._trees:
            self._trees[select] = json.loads(self._call("json_serialize_sql(?)", select))["statements"][0]["node"]
        return self._trees[select]

    def _call(self, expression: str, argument: str) -> str:
        return str(self._connection.execute(f"SELECT {expression}", [argument]).fetchall()[0][0])


def _subquery(replaced: Node, name: str, query: Node) -> Node:
    return {
        "type": "SUBQUERY",
        "alias": replaced["alias"] or name,
        "column_name_alias": replaced["column_name_alias"],
        "subquery": {"node": query},
    }
