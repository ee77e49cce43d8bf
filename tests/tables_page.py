"""Writes docs/tables.md from the declarations: `make docs`."""

import tempfile
from pathlib import Path

import ioclake
from ioclake.catalog import DECLARATIONS
from ioclake.catalog.declaration import Macro
from ioclake.storage.warehouse import Warehouse

PAGE = Path(__file__).parents[1] / "docs/tables.md"
_HEAD = """# Tables

Generated from the declarations in `warehouse/ioclake/catalog/` by `make docs`. The views carry the same text.
Views and macros whose names start with `_` are internal and may change.
"""


def render():
    public = [declaration for declaration in DECLARATIONS if not declaration.name.startswith("_")]
    lines = [_HEAD, "| Name | What it holds |", "|---|---|"]
    for one in public:
        name = f"`{one.name}()`" if isinstance(one, Macro) else f"[`{one.name}`](#{one.name})"
        lines.append(f"| {name} | {_cell(one.comment)} |")
    with tempfile.TemporaryDirectory() as home:
        Warehouse.create(home)
        with ioclake.connect(home) as connection:
            for view in (one for one in public if not isinstance(one, Macro)):
                lines += ["", f"## {view.name}", "", view.comment, "", "| Column | Type | Meaning |", "|---|---|---|"]
                for name, type_, *_ in connection.view(view.name).description:
                    shown = str(type_).replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ").replace('"', "")
                    lines.append(f"| `{name}` | `{shown}` | {_cell(view.comments[name])} |")
    return "\n".join(lines) + "\n"


def _cell(text):
    return text.replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
