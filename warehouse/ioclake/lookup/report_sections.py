"""A value's latest report, as the sections of a dossier."""

from collections.abc import Iterable, Iterator, Sequence

from ioclake.lookup.knowledge import Row, rows_about, rows_of
from ioclake.lookup.wording import capped, joined
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.engine import Connection

_MOST_LINES = 25
# The columns that are shown as they are, by section, for whichever kind of report has them.
_PLAIN = {
    "Names": "file_name static_file_name path file_type file_size malware_type static_tags engine_tags",
    "Hashes": "sha256 sha1 md5 import_hash ssdeep",
    "Page": "final_url http_status ip scanned_at sandbox_file_name sandbox_file_type",
    "Registration": "registrar registered_at registration_expires_at name_servers "
    "registrant_name registrant_company registrant_email",
    "Network owner": "asn asn_name carrier country city scene",
}


def report_sections(connection: Connection, kind: str, names: Sequence[str]) -> dict[str, list[str]]:
    """`names` are the value's own: a file has several."""
    endpoint = next(endpoint for endpoint in ENDPOINTS.values() if kind in endpoint.kinds)
    keys = "sha256, sha1, md5" if kind in HASH_LENGTHS else endpoint.name
    query = f"FROM {endpoint.view} WHERE list_has_any([{keys}], getvariable('names')) ORDER BY fetched_at DESC LIMIT 1"
    reports = rows_of(connection, query, names)
    if not reports and kind in HASH_LENGTHS:
        reports = rows_about(connection, "in_passing", names)
    report = reports[0] if reports else {}
    sections: dict[str, Iterable[str]] = {
        heading: [] if heading == "Page" and kind != "url" else list(_plain(report, columns))
        for heading, columns in _PLAIN.items()
    }
    sections |= {
        "Detections": _detections(report),
        "Techniques": _techniques(report),
        "Dropped files": _dropped(report),
        "Samples": _samples(report),
    }
    return {heading: lines for heading, found in sections.items() if (lines := capped(list(found), _MOST_LINES))}


def _plain(report: Row, columns: str) -> Iterator[str]:
    shown = []
    for column in columns.split():
        value = report.get(column)
        if value and value not in shown:
            shown.append(value)
            yield f"{column.replace('_', ' ')}: {joined(value, ', ') if isinstance(value, list) else value}"


def _detections(report: Row) -> Iterator[str]:
    if report.get("engines"):
        yield f"{report['detections']} of {report['engines']} engines"
    for engine, label in sorted((report.get("engine_results") or {}).items()):
        if label and label not in ("safe", "clean", "unknown"):
            yield f"{engine}: {label}"
    for group in report.get("labels") or ():
        yield f"{(group['type'] or 'labels').replace('_', ' ')}: {joined(group['labels'] or (), ', ')}"
    for entry in report.get("intelligence") or ():
        confidence = entry["confidence"] is not None and f"confidence {entry['confidence']}"
        found = entry["found_at"] and f"found {entry['found_at'].date()}"
        yield joined([joined(entry["threat_types"] or (), ", "), confidence, found, entry["expired"] and "expired"])


def _techniques(report: Row) -> Iterable[str]:
    signatures = sorted(report.get("signatures") or (), key=lambda signature: -(signature["severity"] or 0))
    lines: dict[str, str] = {}
    for signature in signatures:
        if technique := signature["technique_id"]:
            tactics = joined(signature["tactics"] or (), ", ")
            title = joined([technique, signature["technique"], tactics and f"({tactics})"], " ")
            lines.setdefault(technique, joined([title, signature["description"]], ": "))
    return lines.values()


def _dropped(report: Row) -> Iterator[str]:
    flagged_first = ("malicious", "suspicious")
    for file in sorted(report.get("dropped") or (), key=lambda file: file["threat_level"] not in flagged_first):
        yield joined(
            [file["sha256"] or file["sha1"] or file["md5"], file["threat_level"], file["name"], file["filepath"]]
        )


def _samples(report: Row) -> Iterator[str]:
    for sample in report.get("samples") or ():
        engines = sample["engines"] and f"{sample['detections']} of {sample['engines']} engines"
        yield joined([sample["sha256"], sample["malware_family"], engines])
