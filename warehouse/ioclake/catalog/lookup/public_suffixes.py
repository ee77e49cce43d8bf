"""The Public Suffix List as SQL, so that plain DuckDB has it too. It comes with its package: nothing is downloaded."""

import re
from pathlib import Path
from urllib.parse import quote

from publicsuffixlist import PSLFILE

from ioclake.storage.engine import literal


def suffix_rules_macro() -> str:
    """`_suffix_rules()`: the rules that have a dot, each between spaces."""
    rules = re.findall(r"\n([^\s/.]++\.\S++)", Path(PSLFILE).read_text(encoding="utf-8"))
    for rule in [rule for rule in rules if not rule.isascii()]:
        # Python spells an international name in punycode, and _canonicalize with percent escapes.
        rules += ".".join(map(_ascii, rule.split("."))), quote(rule, safe="*!")
    text = " ".join(filter(str.isascii, rules))
    return f"CREATE MACRO _suffix_rules() AS {literal(f' {text} ')};"


def _ascii(label: str) -> str:
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
