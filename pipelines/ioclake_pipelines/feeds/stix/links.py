"""The objects that list nothing themselves, but bear on listings of any day."""

from typing import Any

from ioclake_pipelines.feeds.stix.markings import Markings, marking_id, read_definition, refs_of
from ioclake_pipelines.feeds.stix.objects import Fields, strings

Link = dict[str, Any]
"""A row of `_stix_links`, without what its object's row in `stix_objects` has."""

_CONTAINERS = ("report", "grouping", "observed-data")


def read_link(type_: str, fields: Fields, text: bytes, markings: Markings) -> Link | None:
    """`type_` is `indicator` only for one that lists no value."""
    if type_ == "marking-definition":
        marks, statement = read_definition(text)
        return {"type": type_, "stix_id": marking_id(fields.id or ""), "statement": statement, **marks._asdict()}
    link = _what_it_says(type_, fields)
    if link is None:
        return None
    marks = markings.marks(refs_of(fields), fields.labels or ())
    # A bare revocation names nothing, so it cannot be another object under a reused id.
    created = fields.created if link.get("value") or fields.pattern else None
    return {"type": type_, "stix_id": fields.id, "created": created, **marks._asdict(), **link}


def _what_it_says(type_: str, fields: Fields) -> Link | None:
    if type_ == "indicator":
        return {}
    if type_ == "malware":
        return {"value": (fields.name or "").strip() or None, "is_family": fields.is_family not in (False, "false")}
    if type_ == "relationship":
        if fields.relationship_type == "indicates" and fields.source_ref and fields.target_ref:
            value = f"{fields.source_ref} {fields.target_ref}"
            return {"value": value, "source": fields.source_ref, "targets": [fields.target_ref]}
        return {} if fields.revoked else None
    if type_ in _CONTAINERS:
        context = type_ == "observed-data" and _is_context(fields)
        targets = strings(fields.object_refs)
        # Its marking reaches its objects through its id, so one with none gets the empty one.
        return {"type": "container", "stix_id": fields.id or "", "targets": targets, "context": context}
    return None


def _is_context(fields: Fields) -> bool:
    """MISP writes what is meant for detection as an indicator, and the rest of an event as observed data."""
    labels = [label.lower().replace('"', "") for label in fields.labels or ()]
    return any(label.startswith("misp:") for label in labels) and "misp:to_ids=true" not in labels
