"""The values to ask about in a list, a mail or a report."""

import re
from collections.abc import Iterator

from publicsuffixlist import PublicSuffixList

from ioclake.observables.extract import Observable
from ioclake.observables.kinds import InvalidValue, Value, recognise, refang
from ioclake.observables.pasted import pasted

_HOST_AND_PORT = re.compile(r"[^/?#@]+:[0-9]{1,5}")
_RESERVED = (".example", ".test", ".invalid")


def values_in(text: str) -> tuple[list[Value], list[str]]:
    """The likeliest reading of each value, and the words such as `invoice.pdf` that only look like a domain.

    A look-up tries every reading for free. Here each costs a request, and is disclosed.
    """
    suffixes = PublicSuffixList(accept_unknown=False)
    lines = set(map(str.strip, text.splitlines()))
    values, passed_over = [], []
    for mention in pasted(text):
        # A line of its own is meant as it stands, even if it ends in a bracket.
        readings = sorted(mention, key=lambda reading: reading.observed not in lines)
        if found := next(_recognised(readings), None):
            observed, value = found
            meant = observed in lines or refang(observed) != observed
            if value.kind != "domain" or meant or value.value.endswith(_RESERVED) or suffixes.publicsuffix(value.value):
                values.append(value)
            else:
                passed_over.append(observed)
    return values, list(dict.fromkeys(passed_over))


def _recognised(readings: list[Observable]) -> Iterator[tuple[str, Value]]:
    for reading in readings:
        # A host and port, as servers are listed, is a question about the host.
        is_host = reading.is_host or _HOST_AND_PORT.fullmatch(refang(reading.observed))
        try:
            yield reading.observed, recognise(reading.hash or (reading.host if is_host else None) or reading.observed)
        except InvalidValue:
            continue
