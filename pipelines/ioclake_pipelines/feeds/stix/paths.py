"""The object paths at which a pattern names a value that ioclake tracks."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ioclake.observables.kinds import HASH_LENGTHS

VALUE_KINDS = {
    "url": "url",
    "domain-name": "domain",
    "hostname": "domain",
    "x-opencti-hostname": "domain",
    "ipv4-addr": "ipv4",
    "ipv6-addr": "ipv6",
}
"""By the type of the object whose `value` it is."""
FILE_TYPES = ("file", "artifact")
"""Their `hashes` are those of a file's content, unlike a certificate's or a PE section's."""

# A "domain-name" may turn out to be an address, which `normalise` tells apart.
_REFERS_TO = dict.fromkeys(("src_ref", "dst_ref", "resolves_to_refs"), "domain-name") | dict.fromkeys(
    (
        *("image_ref", "binary_ref", "service_dll_refs", "contains_refs", "content_ref"),
        *("body_raw_ref", "raw_email_ref", "src_payload_ref", "dst_payload_ref", "message_body_data_ref"),
    ),
    "file",
)
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]")
# A URL has only its value in STIX. What MISP adds are its parts, and notes such as when it was seen.
_URL_PART = re.compile(r"x_misp_\w+|x_(\w+_)?(scheme|(sub)?domain|host|tld|port|path|query(_string)?|fragment)")


@lru_cache(maxsize=256)
def hash_kind(key: str) -> str | None:
    kind = _NOT_ALPHANUMERIC.sub("", key.lower())
    return kind if kind in HASH_LENGTHS else None


def kind_at(path: Sequence[str]) -> str | None:
    """The kind of value at an object path, if ioclake tracks it."""
    match path:
        case (*owner, "hashes", key) if _type_at(owner) in FILE_TYPES:
            return hash_kind(key[:20])
        case (*owner, "value"):
            return VALUE_KINDS.get(_type_at(owner) or "")
    return None


def states_type(path: Sequence[str]) -> bool:
    """`dst_ref.type` only says what `dst_ref.value` is."""
    return len(path) > 2 and path[-1] == "type" and _type_at(path[:-1]) is not None


def is_url_part(path: Sequence[str]) -> bool:
    return len(path) > 1 and path[0] == "url" and bool(_URL_PART.fullmatch(path[1]))


def _type_at(path: Sequence[str]) -> str | None:
    """The type of the object that a path leads to: its own, or the one behind its last reference."""
    if len(path) == 1:
        return path[0].lower()
    names = [step for step in path if not step.startswith("[")]
    if len(names) < 2 or (names[0].endswith("-addr") and names[-1] == "resolves_to_refs"):  # to a MAC address
        return None
    return _REFERS_TO.get(names[-1])
