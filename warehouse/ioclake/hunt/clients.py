"""The machine that made the request."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from ipaddress import ip_address

from ioclake.hunt.fields import Field, plain_name

_ADDRESS = r"(ip|ips|ipv4|ipv6|ipaddr|ipaddress|ipv4address|ipv6address|addr|address|addressip|ip\.address)"
_SOURCE = (
    r"(src|source|client|originator|initiator|caller|requester|requestor|internal|click|\bc|\bcs|\bcli|\bclts?|\bfrom)"
)
# The usual names, the surest first, as `plain_name` gives them.
_ADDRESS_NAMES = [
    r"\bid\.?origh$|\brxhosts$",
    rf"(client|\bc)\.?{_ADDRESS}$",
    rf"{_SOURCE}\.?(endpoint|host|device|network|machine|nw)?\.?{_ADDRESS}$|\b(ip\.?(src|source|client)|saddr|remoteaddr|cintip|rip)$",
    r"\b(client|src|source|srchost|sourcehost|clienthost|shost|principal\.ip)$|request\.?remoteip$",
]
_MACHINE_NAMES = [
    rf"\b(client|src|shost)$|{_SOURCE}\.?(endpoint)?\.?(host|hostname|machine|computer|computername|workstation)$",
    r"\b(computer|computername|devicename|devicehostname|machinename|workstation|workstationname|clientname)$",
]
# These may be either end, so they count only where the address is private or the record is a request.
_LOOSE_NAMES = [rf"(local|device|agent|host|endpoint|user|actor)\.?{_ADDRESS}4?$", r"\b(ip|ipaddr|ipaddress)$"]
_REMOTE_NAMES = [rf"remote\.?({_ADDRESS}|host)$|xforwardedfor$|\bxff$"]
_OTHER_END = re.compile(
    r"dest|dst|server|resp|target|answer|proxy|nat(?!or|ion)|xlate|trans|observer|upstream|resource|mac\b"
)

_IP = r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{0,4}(?::[0-9a-fA-F.]{0,15}){2,7})"
_VALUE = re.compile(rf"(?:[A-Za-z][\w-]*:(?=\d+\.))?\[?({_IP})\]?(?:[:#/]\d+(?::\S*)?)?(?:,.*)?")
_MACHINE = re.compile(r"(?=.*[A-Za-z])[\w.$-]{1,253}")
_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![^\s\"])({_IP}|[\w.-]++)(?:, \S++)*+ (?:-|\w++) \S++ \[\d\d/\w{{3}}/\d{{4}}:",  # Apache and nginx
        rf"{_IP} [A-Z]{{3,8}} /\S*+ \S++ \d++ \S++ ({_IP}) ",  # IIS, with no header
        rf"\bclient (?:@\w+ )?({_IP})[#:\]]",  # BIND, and Apache's errors
        rf"\b(?:Rcv|Snd) ({_IP})(?!\S)",  # Windows DNS
        rf"(?<![\w.:])({_IP})(?:[:./]\d+|\(\d+\))? ?-?> ?\S",  # packet filters and sensors
        rf"\b(?:from|src) (?:[\w-]+:)?({_IP})(?::\d+)?(?![\w:])",
        rf"\b(?:outbound \w+ connection .{{1,200}}? to|inbound \w+ connection \d+ for) [\w-]+:({_IP})/",  # Cisco
    )
]
_CELL = re.compile(rf"(?<![^\s,;|\"'\[])(?<!\bto )(?<!\bis )(?<!> )({_IP})(?::\d+)?(?![^\s,;|\"'\]])")
_ENDPOINT = re.compile(rf"(?<![\w.:])\[?({_IP})\]?:(\d{{1,5}})(?![\w.:])")
_END = re.compile(rf"(local|remote|peer|foreign)\.?(?:(port)|(?:endpoint\.?)?(?:{_ADDRESS}|endpoint)?)$")
_SYSLOG_HEADER = re.compile(r"(?:<\d+>)?(?:\w{3} +\d+ [\d:]{8}|1 \S+) \S+ ")
# The first port that is not well known, and the first that today's systems give to a connection that they open.
_CLIENT_PORTS_START = (1024, 32768)
_ASKS = re.compile(r"\b(?:GET|POST|HEAD|PUT|CONNECT|IN)\b|\w://")


def find_client(fields: Sequence[Field], *, is_request: bool) -> str | None:
    named = _client_first([(plain_name(name), text) for name, text in fields if name])
    line = " ".join(text for name, text in fields if not name)[:4000]
    return next(_candidates(named, line, is_request), None)


def _candidates(named: list[Field], line: str, is_request: bool) -> Iterator[str]:
    yield from filter(None, map(_address, _under(_ADDRESS_NAMES, named)))
    # Without a `dip`, `sip` is the server.
    if any(_under([r"\bdip$"], named)):
        yield from filter(None, map(_address, _under([r"\bsip$"], named)))
    yield from (found[1] for shape in _LINES if (found := shape.search(line)) and _is_machine(found[1]))
    yield from _caller(named, line)
    yield from (text for text in _under(_MACHINE_NAMES, named) if _is_machine(text))
    loose = _under(_REMOTE_NAMES * is_request + _LOOSE_NAMES, named)
    yield from (address for address in map(_address, loose) if address and (is_request or _is_private(address)))
    yield from _by_position(line, {text for name, text in named if _OTHER_END.search(name)})


def _caller(named: list[Field], line: str) -> Iterator[str]:
    """A server names its own end first, or as the local one. The ports tell: a service has the lower."""
    parts = {(found[1] == "local", bool(found[2])): text for name, text in named if (found := _END.search(name))}
    if is_named := (True, False) in parts and (False, False) in parts:
        ends = ((parts[local, False], parts.get((local, True))) for local in (True, False))
        line = " ".join(f"[{address}]:{port}" if port else address for address, port in ends)
    if len(pairs := _ENDPOINT.findall(line)[:2]) == 2:
        for (_, service), (address, port) in (pairs, pairs[::-1]) if is_named else (pairs,):
            if _address(address) and any(int(service) < start <= int(port) for start in _CLIENT_PORTS_START):
                yield address


def _by_position(line: str, others: set[str]) -> Iterator[str]:
    """In columns with no names: the first address, if it is private or precedes a request; or a later private one."""
    header, asks = _SYSLOG_HEADER.match(line), _ASKS.search(line)
    cells = [cell for cell in _CELL.finditer(line, header.end() if header else 0) if _address(cell[1])]
    for cell in cells if asks else cells[:1]:
        if cell[1] not in others and (_is_private(cell[1]) or (asks and cell.start() < asks.start())):
            yield cell[1]


def _under(patterns: list[str], named: list[Field]) -> Iterator[str]:
    return (text for pattern in patterns for name, text in named if _is_called(pattern, name))


@lru_cache(1 << 15)
def _is_called(pattern: str, name: str) -> bool:
    return bool(re.search(pattern, name)) and not _OTHER_END.search(".".join(name.split(".")[-2:]))


def _address(text: str) -> str | None:
    if not (found := _VALUE.fullmatch(text)):
        return None
    try:
        return None if ip_address(found[1]).is_unspecified else found[1]
    except ValueError:
        return None


def _is_machine(text: str) -> bool:
    return bool(_address(text) or _MACHINE.fullmatch(text))


def _is_private(address: str) -> bool:
    return bool(re.match(r"(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|f[cd]\w\w:", address, re.IGNORECASE))


def _client_first(named: list[Field]) -> list[Field]:
    """Zeek's and Suricata's events may name the sender of a file or a packet first, and that may be the server."""
    record = {name.rpartition(".")[2]: text for name, text in reversed(named)}
    if record.get("isorig") in ("T", "True") and "txhosts" in record:
        return [("clientip", record["txhosts"]), *(field for field in named if not field[0].endswith("rxhosts"))]
    if "eventtype" not in record or "destip" not in record:
        return named
    if flow := [text for name, text in named if name.endswith("flow.srcip")]:
        return [("clientip", flow[0]), *named]
    source, destination = (record.get(name, "").zfill(5) for name in ("srcport", "destport"))
    if "direction" in record:
        from_server = record["direction"] == "to_client"
    elif record["eventtype"] == "fileinfo":
        from_server = source <= destination or record.get("httpmethod") == "GET"
    else:
        from_server = source < destination and (record["eventtype"] == "alert" or source == "00053")
    return [("clientip", record["destip"]), *named] if from_server else named
