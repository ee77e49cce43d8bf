"""The Public Suffix List. It comes with its package: nothing is downloaded."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from publicsuffixlist import PSLFILE

from ioclake.storage.engine import literal

_RESERVED = ("example", "test", "invalid", "localhost", "local", "internal")


@cache
def top_level_domains() -> frozenset[str]:
    """The real and the reserved ones. An international one is there in both its spellings."""
    labels = {rule.rpartition(".")[2] for rule in re.findall(r"\n([^\s/]++)", _text())}
    return frozenset([*labels, *map(_ascii, labels), *_RESERVED])


def suffix_rules_macro() -> str:
    """`_suffix_rules()`, so that plain DuckDB has the list too: the rules that have a dot, each between spaces."""
    rules = re.findall(r"\n([^\s/.]++\.\S++)", _text())
    for rule in [rule for rule in rules if not rule.isascii()]:
        # Python spells an international name in punycode, and _canonicalize with percent escapes.
        rules += ".".join(map(_ascii, rule.split("."))), quote(rule, safe="*!")
    text = " ".join(filter(str.isascii, rules))
    return f"CREATE MACRO _suffix_rules() AS {literal(f' {text} ')};"


def _text() -> str:
    return Path(PSLFILE).read_text(encoding="utf-8")


def _ascii(label: str) -> str:
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
