"""MISP's events, as an export, a search or a feed folder has them, and its warning lists."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ioclake.lists.cells import texts_in
from ioclake.lists.details import marking, moment, strictest
from ioclake.lists.documents import opened
from ioclake.lists.entries import Account, Details, Entry, Refused
from ioclake.observables.kinds import HASH_LENGTHS, address_range

IS_MISP = re.compile(rb'"(?:Event|Attribute)"\s*:\s*[\[{]|"to_ids"\s*:.*"event_id"')

_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_HOST_NAME = re.compile(r"(?=.*\.)(?=.*[^\d.])[^/:@*]++")
_TYPES = {"url": "url", "uri": "", "domain": "domain", "hostname": "domain", "ip": "", "ip-src": "", "ip-dst": ""}
_TYPES |= dict.fromkeys(HASH_LENGTHS, "")
_FAMILY = re.compile(
    r'(?:misp-galaxy:(?:malpedia|mitre-malware|ransomware|rat|tool|botnet|banker|stealer|backdoor)=|malware:)"?([^"]+?)'
    r'(?: - S\d+)?"?'
)
# Each object of these kinds describes something else than a malicious file, though it has hashes.
_NOT_FILES = ("x509", "pe-section", "elf-section", "macho-section", "ja3", "ja3s", "favicon")

Node = dict[str, Any]


class WarningList(msgspec.Struct):
    entries: list[str] = msgspec.field(name="list")
    type: str
    name: str | None = None


def warning_list(data: bytearray) -> WarningList | None:
    try:
        return msgspec.json.decode(data, type=WarningList)
    except msgspec.DecodeError:
        return None


def read_warnings(warnings: WarningList, account: Account) -> Iterator[Entry]:
    """A warning list names what must not be blocked."""
    type_ = warnings.type.strip().lower()
    if type_ not in ("string", "hostname", "cidr"):
        raise Refused(f"{account.name} has the type {warnings.type!r}. Only string, hostname and cidr lists are read.")
    account.title = (warnings.name or "").strip()
    for number, written in enumerate(warnings.entries, 1):
        text = written.strip()
        if type_ == "cidr":
            text = str(address_range(text) or text)
        elif type_ == "hostname" and _HOST_NAME.fullmatch(text.strip(".")):
            text = f".{text.strip('.')}"
        yield Entry(number, [text], stance="allow")
    account.notes.append(f"Read {account.name} as a MISP warning list.")


def manifest_events(data: bytes) -> dict[str, str] | None:
    """Each event's UUID and timestamp, if this is a feed's manifest.json."""
    try:
        events = msgspec.json.decode(data, type=dict[str, dict[str, msgspec.Raw]])
    except msgspec.DecodeError:
        return None
    if not events or not all(_UUID.fullmatch(uuid) and {"info", "Orgc"} & set(one) for uuid, one in events.items()):
        return None
    return {uuid: bytes(event.get("timestamp", b"")).decode().strip('"') for uuid, event in events.items()}


def read_events(documents: Iterable[Any], account: Account) -> Iterator[Entry]:
    number = 0
    for document in documents:
        for attributes, kind, around in _groups(document, Details(), account):
            found: list[Entry] = []
            for attribute in attributes:
                number += 1
                found += _entries(number, attribute, kind, around, account)
            # The hashes of a `file` object are those of one file.
            hashes = [one for one in found if kind == "file" and not one.stated and "." not in one.texts[0]]
            if hashes:
                said = [one.details for one in hashes]
                marks = {key: strictest(getattr(one, key) for one in said) for key in ("tlp", "pap")}
                labels = tuple(dict.fromkeys(label for one in said for label in one.labels))
                details = said[0]._replace(labels=labels, tlp=marks["tlp"], pap=marks["pap"])
                yield Entry(hashes[0].number, [one.texts[0] for one in hashes], details)
            yield from (one for one in found if one not in hashes)


def _groups(part: Any, around: Details, account: Account) -> Iterator[tuple[list[Node], str, Details]]:
    """Attributes: each by itself, or those of an object together, with its kind and what is said around them."""
    part = opened(part)
    if isinstance(part, list):
        for item in part:
            yield from _groups(item, around, account)
    elif isinstance(part, dict):
        node = _node(part)
        if "value" in node and "type" in node:
            # A search for attributes puts the event inside each.
            event = node.get("Event")
            yield [node], "", _details(_node(event), around) if isinstance(event, dict) else around
        elif "Attribute" in node and "name" in node and "info" not in node:
            attributes = [
                one | {"deleted": node.get("deleted") or one.get("deleted")} for one in _all(node, "Attribute")
            ]
            yield attributes, str(node["name"]), _details(node, around)
        else:
            if "info" in node:
                account.events.add(str(node.get("uuid")).lower())
            for key in ("response", "Event", "Attribute", "Object"):
                yield from _groups(node.get(key), _details(node, around), account)


def _node(part: Node) -> Node:
    return {key: opened(member) for key, member in part.items()}


def _all(node: Node, key: str) -> list[Node]:
    members = node.get(key)
    return [_node(one) for one in map(opened, members if isinstance(members, list) else []) if isinstance(one, dict)]


def _details(node: Node, around: Details) -> Details:
    """What an event, an object or an attribute adds to what is said around it. No marking is ever loosened."""
    clusters = [cluster for galaxy in _all(node, "Galaxy") for cluster in _all(galaxy, "GalaxyCluster")]
    tags = [str(one.get("name") or "") for one in _all(node, "Tag") if not _is_true(one.get("deleted"))]
    tags += [str(cluster.get("tag_name") or "") for cluster in clusters]
    families = (found[1] for tag in tags if (found := _FAMILY.fullmatch(tag)))
    labels = [tag for tag in tags if tag and not tag.lower().startswith(("tlp:", "pap:"))]
    # An event's timestamp is that of its last edit.
    time = node.get("first_seen") or node.get("date") or (None if "info" in node else node.get("timestamp"))
    times = [found for found in (moment(str(time or "")), around.first_seen) if found]
    stated = node.get("first_seen") and times
    levels = [marking(tag) or "red" for tag in tags if tag.lower().startswith("tlp:") and tag.lower() != "tlp:ex:chr"]
    return Details(
        times[0] if stated else min(times, default=None),
        None,
        str(node.get("info") or "") or around.name,
        next(families, around.family),
        tuple(dict.fromkeys([*labels, *around.labels])),
        None,
        strictest([around.tlp, *levels, *map(marking, tags)]),
        strictest([around.pap, *(marking(tag, "pap") for tag in tags)]),
    )


def _entries(number: int, attribute: Node, kind: str, around: Details, account: Account) -> Iterator[Entry]:
    type_, value = str(attribute.get("type")).strip().lower(), str(attribute.get("value") or "").strip()
    types = type_.split("|")
    tracked = [
        (one, text)
        for one, text in zip(types, value.rsplit("|", len(types) - 1), strict=False)
        if one in _TYPES and not (one in HASH_LENGTHS and kind in _NOT_FILES)
    ]
    if type_ == "malware-sample":
        tracked = [("md5", value.rpartition("|")[2])]
    if _is_true(attribute.get("deleted")):
        account.reject(number, "untracked: it is deleted", value)
    elif not tracked:
        account.reject(number, f"untracked: its type is {kind + ' ' if kind in _NOT_FILES else ''}{type_}", value)
    elif not _is_true(attribute.get("to_ids")):
        account.reject(number, "untracked: to_ids is not set", value)
    else:
        details = _details(attribute, around)
        for one, text in tracked:
            yield Entry(number, (texts_in(text) if one != "url" else []) or [text], details, _TYPES[one])


def _is_true(flag: object) -> bool:
    return str(flag).lower() in ("true", "1")
