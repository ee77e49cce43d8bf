"""What an observable object lists by itself, in a package that has no indicator."""

import json
from typing import Any

from ioclake_pipelines.feeds.stix.objects import LENIENT, Fields
from ioclake_pipelines.feeds.stix.paths import FILE_TYPES, VALUE_KINDS, hash_kind
from ioclake_pipelines.feeds.stix.patterns import Found, Term, resolve

# STIX's other observables that stand for a value. The rest, such as network-traffic, only tie these together.
_UNTRACKED_TYPES = (
    *("autonomous-system", "directory", "email-addr", "email-message", "mac-addr", "mutex", "process", "software"),
    *("user-account", "windows-registry-key", "x509-certificate"),
)
_OBSERVABLE_TYPES = (*VALUE_KINDS, *FILE_TYPES, *_UNTRACKED_TYPES)


def is_observable(fields: Fields) -> bool:
    return fields.type == "observed-data" or (fields.type or "").lower() in _OBSERVABLE_TYPES


def read_observable(fields: Fields, text: str) -> Found:
    if fields.type != "observed-data":
        return _read(LENIENT.decode(text), text)
    parts = [
        _read(inner, json.dumps(inner))
        for inner in (fields.objects or {}).values()
        if isinstance(inner, dict) and str(inner.get("type")).lower() in _OBSERVABLE_TYPES
    ]
    listings = {listing[:2]: listing for part in parts for listing in part.listings}
    return Found(list(listings.values()), [reject for part in parts for reject in part.rejects])


def _read(item: dict[str, Any], text: str) -> Found:
    type_, hashes = item["type"].lower(), item.get("hashes")
    if type_ in VALUE_KINDS:
        named = {VALUE_KINDS[type_]: item.get("value")}
    else:
        keys = hashes.items() if type_ in FILE_TYPES and isinstance(hashes, dict) else ()
        named = {kind: value for key, value in keys if (kind := hash_kind(key))}
    if not named:
        return Found([], [("untracked: the object has no file hash, URL, domain or address", text)])
    terms = [Term(kind, _literal(value), False, type_ in FILE_TYPES) for kind, value in named.items()]
    return resolve(terms, text, repaired=False)


def _literal(value: Any) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" if isinstance(value, str) else str(value)
