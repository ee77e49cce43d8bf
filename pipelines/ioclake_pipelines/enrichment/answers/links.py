"""The links between files, URLs and hosts that a report shows."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ioclake.observables.canonical import canonical_url
from ioclake.observables.kinds import InvalidValue, normalise
from ioclake_pipelines.enrichment.answers.reader import Row

Link = tuple[str | None, str, str | None]


def links(endpoint: str, subject: str, row: Row) -> list[tuple[str, str, str]]:
    find = {"file": _file_links, "url": _url_links, "domain": _domain_links}.get(endpoint)
    found = dict.fromkeys(find(subject, row) if find else ())
    return [(source, relation, target) for source, relation, target in found if source and target and source != target]


def _file_links(file: str, row: Row) -> Iterator[Link]:
    # The sandbox lists its own resolver among the hosts.
    resolvers = row.get("network_dns_servers") or ()
    contacted = [address for address in row.get("network_hosts") or () if address not in resolvers]
    for column, member in (
        ("network_domains", "domain"),
        ("network_dns", "request"),
        ("network_http", "host"),
        ("network_http_ex", "host"),
        ("network_http_ex", "dst"),
        ("network_tcp", "dst"),
        ("network_tcp_ex", "dst"),
    ):
        contacted += _members(row, column, member)
    for host in contacted:
        yield file, "contacted", _host(host)
    for domain in row.get("network_domains") or ():
        yield _resolution(domain["domain"], domain["ip"])
    for query in row.get("network_dns") or ():
        for answer in _members(query, "answers", "data"):
            yield _resolution(query["request"], answer)
    for dropped in row.get("dropped") or ():
        yield file, "dropped", dropped["sha256"] or dropped["sha1"] or dropped["md5"]


def _url_links(url: str, row: Row) -> Iterator[Link]:
    for file in (*(row.get("downloads") or ()), *_members(row, "scans", "sha256"), row.get("sandbox_sha256")):
        yield url, "served", file
    host, canonical = canonical_url(url)
    if final := row.get("final_url"):
        final_host, final_canonical = canonical_url(final)
        if _host(final_host) and final_canonical != canonical:
            yield url, "redirects_to", final
    yield _resolution(host, row.get("ip"))


def _domain_links(domain: str, row: Row) -> Iterator[Link]:
    for address in _members(row, "pdns", "ip"):
        yield _resolution(domain, address)


def _members(row: Row, column: str, member: str) -> list[Any]:
    return [item[member] for item in row.get(column) or ()]


def _resolution(name: str | None, address: str | None) -> Link:
    return _host(name, "domain"), "resolves_to", _host(address, "ip")


@lru_cache(maxsize=4096)
def _host(text: str | None, kind: str = "") -> str | None:
    """The canonical host in a name, an address or a Host header, if its kind starts with `kind`."""
    if not text:
        return None
    host = text if text.count(":") > 1 and "[" not in text else canonical_url(text)[0]
    try:
        value = normalise("domain", host or "")
    except InvalidValue:
        return None
    # An escape is left only where the text was no host name. A reverse look-up contacts nobody.
    if "%" in value.value or value.value.endswith((".in-addr.arpa", ".ip6.arpa")):
        return None
    return value.host if value.kind.startswith(kind) else None
