"""One answer's rows in each table, and the verdict that it gives."""

import hashlib
import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from ioclake.catalog import reports
from ioclake.observables.canonical import canonical_url
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.sources.fields.scalars import json_text
from ioclake_pipelines.enrichment.answers.links import links
from ioclake_pipelines.enrichment.answers.reader import Drift, ObjectReader, Row

REPORTS_VERSION = 3
"""Raise it when a stored answer would give other rows, so that all are read again."""

_APIS = {
    name: (endpoint.name, endpoint.history, ObjectReader(api.fields))
    for endpoint in ENDPOINTS.values()
    for name, api in endpoint.apis.items()
}
_ENVELOPE = ("response_code", "msg", "data")
_FILE_HASHES = ("sha256", "sha1", "md5")
_VERDICTS = {"malicious": "malicious", "suspicious": "suspicious", "benign": "benign", "clean": "benign"}
# The verdict that the vendor's guide gives each threat type, gravest first. Others, such as CDN, give none.
_THREAT_TYPES = {
    "malicious": {
        *("c2", "sinkhole c2", "botnet", "zombie", "malware", "exploit", "hijacked", "phishing", "fake website"),
        *("scanner", "spam", "coinminer", "miningpool", "brute force"),
        *(f"{service} brute force" for service in ("ssh", "ftp", "smtp", "http", "web login")),
    },
    "suspicious": {
        *("suspicious", "suspicious application", "suspicious website", "compromised", "reverse proxy", "c2 panel"),
        "fake software downloader",
    },
    "benign": {"trusted"},
}
_EXCERPT = 200
_HALF_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Report:
    rows: dict[str, list[Row]]
    """By table name."""
    verdict: str = "unknown"
    malware_family: str | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    """The hashes that the answer gives for the file, by kind."""
    readable: bool = True
    """If not, the only row is in answer_drift, and an earlier report stays the latest."""


class _Unreadable(Exception):
    """The body holds no report."""


def read_answer(api: str, value: str, fetched_at: datetime, body: bytes) -> Report:
    """Read the body of a success. Whatever it holds, this returns, and the rows fit their tables."""
    digest = hashlib.sha256(f"{api} {value!a} {fetched_at.timestamp()} ".encode() + body).digest()
    stamp = {"fetched_at": fetched_at, "answer_id": int.from_bytes(digest[:8]) >> 1}
    try:
        return _read(api, value, stamp, _decode(body))
    except (_Unreadable, RecursionError):
        start = body[: 4 * _EXCERPT].decode(errors="replace")
        return Report(
            {reports.DRIFT.name: _drift_rows(api, value, stamp, {"$": ("unreadable", start)})}, readable=False
        )


def _read(api: str, value: str, stamp: Row, envelope: Any) -> Report:
    endpoint, table, reader = _APIS[api]
    drift: Drift = {}
    sections = _sections(envelope, reader, drift)
    row = reader.fill({}, sections, drift)
    row |= stamp | {"omitted": sorted(reader.optional - sections.keys())}
    row |= {"verdict": _verdict(api, row), "malware_family": _family(row)}
    hashes = {kind: row[kind] for kind in _FILE_HASHES if row.get(kind)}
    if endpoint == "file":
        for kind in _FILE_HASHES:
            if len(value) == HASH_LENGTHS[kind] and not row.get(kind):
                row[kind] = value.lower()
        row["asked_as"] = value
        subject = row.get("sha256") or value.lower()
    else:
        row |= {endpoint: value, "api": api}
        subject = value
    aliases = [digest for digest in hashes.values() if digest != subject] if row.get("sha256") else []
    answer = stamp | {"endpoint": endpoint, "subject": subject, "aliases": aliases}
    if endpoint == "url":
        answer["host"], answer["canonical_url"] = canonical_url(value)
    rows = {
        table.name: [row],
        reports.ANSWERS.name: [answer],
        reports.LINKS.name: [
            stamp | {"source": source, "relation": relation, "target": target}
            for source, relation, target in links(endpoint, subject, row)
        ],
        reports.DRIFT.name: _drift_rows(api, value, stamp, drift),
    }
    return Report({name: some for name, some in rows.items() if some}, row["verdict"], row["malware_family"], hashes)


def _decode(body: bytes) -> Any:
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(body)
    # Strings cut from malware hold stray bytes, control characters and half surrogates. None may cost the report.
    try:
        text = body.decode(json.detect_encoding(body), errors="replace")
        content = json.loads(text, strict=False, parse_constant=_finite, parse_float=_finite)
        return json.loads(_HALF_SURROGATE.sub("\ufffd", json.dumps(content, ensure_ascii=False)))
    except ValueError:
        raise _Unreadable from None


def _finite(text: str) -> float | str:
    return float(text) if math.isfinite(float(text)) else text


def _sections(envelope: Any, reader: ObjectReader, drift: Drift) -> dict[str, Any]:
    """The report's members, whether they stand inside `data` or beside it."""
    if not isinstance(envelope, dict):
        raise _Unreadable
    sections = {key: member for key, member in envelope.items() if key not in _ENVELOPE}
    data = envelope.get("data")
    if isinstance(data, dict):
        sections |= {key: member for key, member in data.items() if member or not sections.get(key)}
    elif data:
        drift["data"] = "mistyped", data
    if (sections or data) and reader.known.isdisjoint(sections):
        raise _Unreadable
    return sections


def _verdict(api: str, row: Row) -> str:
    if api not in ("ip_v1", "ip_community"):
        return _VERDICTS.get(row.get("threat_level") or row.get("verdict") or "", "unknown")
    judgments = {judgment.lower() for judgment in row.get("threat_types") or ()}
    otherwise = "benign" if row.get("whitelisted") else "unknown"
    return next((verdict for verdict, types in _THREAT_TYPES.items() if types & judgments), otherwise)


def _family(row: Row) -> str | None:
    labelled = (group["labels"] or () for group in row.get("labels") or () if group.get("type") == "virus_family")
    names = (row.get("malware_family"), *(row.get("families") or ()), *(name for some in labelled for name in some))
    return next(filter(None, names), None)


def _drift_rows(api: str, value: str, stamp: Row, drift: Drift) -> list[Row]:
    return [
        stamp | {"api": api, "value": value, "field": path, "problem": problem, "found": _excerpt(found)}
        for path, (problem, found) in sorted(drift.items())
    ]


def _excerpt(found: object) -> str | None:
    return None if found is None else json_text(found)[:_EXCERPT]
