"""What one record of a log shows. Every field is searched; a field's name only adds what its text cannot say."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ioclake.hunt.clients import find_client
from ioclake.hunt.fields import EMPTY, Field, Role, holds_line, json_fields, parse_json, role, text_fields
from ioclake.hunt.pathless import pathless_hosts
from ioclake.hunt.requests import AUTHORITY, Cells, Request, is_referrer, origin_of
from ioclake.hunt.times import find_time
from ioclake.observables.extract import Observable, has_scheme, inside_url, is_version, mentions, of_host, of_url
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.observables.unwrap import spellings

_flat = chain.from_iterable
# Feeds list it by mistake, and every lock file has it.
_EMPTY_FILE = {hashlib.new(kind, usedforsecurity=False).hexdigest() for kind in HASH_LENGTHS}
_ODD_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*+:\S")
_FRONT_PAGE = re.compile(r"(?:[^/]*://)?[^/]*/")


class Event(NamedTuple):
    observables: set[Observable]
    requests: list[Request]
    time: str | None
    client: str | None
    pathless: set[str]
    """The hosts that it names without being able to show a page on them."""
    text: str | None = None
    """What tells it from the others, where a record has several."""


def read_event(groups: Sequence[Sequence[Field]]) -> Event:
    """The first group holds the fields at the top. Another stands alone only if it has a URL's host and its path."""
    filled = [_filled(group) for group in groups]
    top, alone = list(filled[0]), []
    for group in filled[1:]:
        if any(role(name) == Role.HOST for name, _ in group) and any(text[0] == "/" for _, text in group):
            alone.append(group)
        else:
            top += group
    cells = [Cells(group) for group in (top, *alone)]
    is_request = any(group.methods for group in cells)
    everything = list(chain(*filled))
    client = find_client(filled[0], is_request=is_request)
    if len(filled) > 1:
        client = client or find_client(everything, is_request=is_request)
    observables: set[Observable] = set()
    requests: list[Request] = []
    for group, its_cells in zip((top, *alone), cells, strict=True):
        found, joined = _read_group(group, its_cells, client)
        observables |= found
        requests += joined
    pathless = pathless_hosts(everything, cells, observables)
    # A name that the record gives as a host is no visit to that host's front page.
    hosts = {s.host for s in observables if not (s.is_host and s.url)}
    observables = {s._replace(url=None) if s.is_host and s.host in hosts else s for s in observables}
    # A URL's host is an observable of its own, which matches a listed domain or address.
    observables |= {of_host(s.observed, s.host) for s in observables if s.host and not s.is_host}
    observables = {s for s in observables if s.hash not in _EMPTY_FILE}
    return Event(observables, requests, find_time(filled[0]) or find_time(everything), client, pathless)


def _filled(fields: Iterable[Field], *, in_line: bool = False) -> list[Field]:
    """The fields that are not empty, each as written and unwrapped, with those of any JSON or line inside them."""
    filled = []
    for name, text in fields:
        if (text := text.strip()) in EMPTY:
            continue
        if text[0] in "{[" and text[-1] in "]}" and '"' in text:
            with suppress(ValueError, RecursionError):
                filled += _filled(chain.from_iterable(json_fields(parse_json(text))), in_line=in_line)
                continue
        if not in_line and holds_line(name, text):
            filled += _filled(text_fields(text), in_line=True)
            continue
        filled += ((name, each) for each in (_short_spellings if len(text) < 200 else _spellings)(text))
    return filled


def _spellings(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, spellings(text))))


def _read_group(fields: Sequence[Field], cells: Cells, client: str | None) -> tuple[set[Observable], list[Request]]:
    found = [
        (name, s) for name, text in fields for s in (_in_short_field if len(text) < 200 else _in_field)(name, text)
    ]
    observables = {s for _, s in found}
    origins = {}
    if cells.targets:
        # The request went neither to its client nor to its referrer.
        aside = [(is_referrer(name) or role(name) == Role.CLIENT, name, s) for name, s in found]
        others = {s.host for is_aside, _, s in aside if is_aside} | {client}
        origins = {
            s: origin
            for is_aside, name, s in aside
            if not is_aside
            and (role(name) == Role.HOST or s.host not in others)
            and (origin := origin_of(s, with_scheme=role(name) in (Role.HOST, Role.URL)))
        }
    # The page that was asked for stands elsewhere, or is hidden in a tunnel.
    only_hosts = set(origins) if cells.is_request else set()
    if "CONNECT" in cells.methods:
        only_hosts |= {s for s in observables if s.url and _FRONT_PAGE.fullmatch(s.url)}
    observables = {of_host(s.observed, s.host) if s.host and s in only_hosts else s for s in observables}
    return observables, list(cells.requests(origins.values()))


def _in_field(name: str, text: str) -> tuple[Observable, ...]:
    its_role = role(name)
    if its_role == Role.OTHER_HASH and text.isalnum():
        return ()
    if its_role == Role.HOST and (authority := AUTHORITY.fullmatch(text)) and not is_version(authority[1]):
        hosts = [of_host(text, host)] if (host := of_url(text).host) else []
        return (*hosts, *(s._replace(url=None, is_host=bool(s.host)) for s in _flat(mentions(text))))
    is_url = its_role in (Role.URL, Role.HOST) or (its_role == Role.PATH and "/" in text)
    whole = []
    if has_scheme(text) or (is_url and _starts_with_host(text, its_role)):
        whole = [of_url(text)]
    elif _ODD_SCHEME.match(text) and not (observable := of_url(text)).host:
        whole = [observable]
    if is_url and whole and whole[0].host and not re.search(r"[\s,;|^]", text):
        return (*whole, *_flat(inside_url(text)))
    inside: Iterator[Observable] = _flat(mentions(text, name))
    if its_role in (Role.FILE, Role.PATH) and not text.startswith(("\\\\", "//")):
        inside = (s for s in inside if not s.is_host)
    return (*whole, *inside)


def _starts_with_host(text: str, its_role: Role | None) -> bool:
    start = AUTHORITY.match(text)
    if not start or is_version(start[1]):
        return False
    return its_role == Role.URL or text[start.end() : start.end() + 1] == "/"


_in_short_field = lru_cache(1 << 16)(_in_field)
_short_spellings = lru_cache(1 << 16)(_spellings)
