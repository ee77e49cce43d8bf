"""The values to ask about in a list, a table, a mail or a report."""

import csv
import re
from collections.abc import Iterator

from ioclake.catalog.lookup.public_suffixes import top_level_domains
from ioclake.lookup.asking import read_questions
from ioclake.observables.extract import Observable
from ioclake.observables.kinds import InvalidValue, Value, recognise, refang

_HOST_AND_PORT = re.compile(r"[^/?#@]+:[0-9]{1,5}")
_HEADER = re.compile(r"""[\w "#-]*+([,;|])[\w "-]++(?:\1[\w "-]*+)*+""")


def values_in(text: str) -> tuple[list[Value], list[str]]:
    """The likeliest reading of each value, and what is passed over: ranges, and words such as `invoice.pdf`.

    A look-up tries every reading for free. Here each costs a request, and is disclosed.
    """
    lines = list(_with_cells_apart(text))
    whole = set(map(str.strip, lines))
    values, passed_over = [], []
    for question in read_questions([], "\n".join(lines))[0]:
        # A line of its own is meant as it stands, even if it ends in a bracket.
        readings = sorted(question.readings, key=lambda reading: reading.observed not in whole)
        if question.network:
            passed_over.append(question.text)
        elif found := next(_recognised(readings), None):
            observed, value = found
            is_defanged = refang(observed) != observed
            if value.kind != "domain" or is_defanged or value.value.rpartition(".")[2] in top_level_domains():
                values.append(value)
            else:
                passed_over.append(observed)
    return values, passed_over


def _with_cells_apart(text: str) -> Iterator[str]:
    """A URL may hold a comma, so one ends it only in a row with as many cells as a header above it."""
    widths: dict[str, int] = {}
    for line in text.splitlines():
        if header := _HEADER.fullmatch(line):
            widths[header[1]] = line.count(header[1]) + 1
        if len(line) < csv.field_size_limit():
            for delimiter, width in widths.items():
                if len(cells := next(csv.reader([line], delimiter=delimiter))) == width:
                    line = "\t".join(cells)
        yield line


def _recognised(readings: list[Observable]) -> Iterator[tuple[str, Value]]:
    for reading in readings:
        # A host and port, as servers are listed, is a question about the host.
        is_host = reading.is_host or _HOST_AND_PORT.fullmatch(refang(reading.observed))
        try:
            yield reading.observed, recognise(reading.hash or (reading.host if is_host else None) or reading.observed)
        except InvalidValue:
            continue
