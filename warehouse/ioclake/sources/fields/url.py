"""The fields of a URL report."""

from ioclake.sources.fields import scalars as s
from ioclake.sources.fields.shapes import TEXTS, Field, ListOf, MapOf, ratio, records, under

_SCANS = records(
    Field("sha256", s.SHA256),
    Field("fileName", s.TEXT, "file_name"),
    Field("fileType", s.TEXT, "file_type"),
    *ratio("multiEngines"),
    distinct=True,
)

URL = [
    Field("threat_level", s.THREAT_LEVEL, comment="malicious, suspicious, clean or unknown."),
    *ratio("me_ratio"),
    Field("me_positives", s.INTEGER, "detections"),
    Field("multiengines", MapOf(s.TEXT), "engine_results", "By engine: safe, malware, c2, phishing and so on."),
    *under(
        "details",
        Field("finalUrl", s.TEXT, "final_url", "The URL after redirects."),
        Field("url", s.TEXT, "scanned_url", "The URL as the service has it."),
        Field("ip", s.ADDRESS, comment="The address that it resolved to."),
        Field("httpStatusCode", s.INTEGER, "http_status", "The HTTP status that the service got from the URL."),
        Field("headers", MapOf(s.TEXT), comment="The response headers, by name as the server wrote it."),
        Field("status", s.INTEGER, "scan_status", "A status code of the service, whose meaning is not documented."),
        Field("lastSeen", s.TIMESTAMP, "scanned_at", "When the URL was last scanned (zone unknown)."),
        Field("sha256s", ListOf(s.SHA256, distinct=True), "downloads", "The SHA-256 of each file that it has served."),
        Field("historyScans", _SCANS, "scans", "Earlier scans of the files that it served."),
    ),
    *under(
        "sandbox",
        Field("sample_sha256", s.SHA256, "sandbox_sha256", "The downloaded file that ran in the sandbox."),
        Field("threat_level", s.THREAT_LEVEL, "sandbox_threat_level", "That file's threat level."),
        Field("file_name", s.TEXT, "sandbox_file_name", "Its name."),
        Field("file_type?", s.TEXT, "sandbox_file_type", "Its type."),
        Field("submit_time", s.TIMESTAMP, "sandbox_submitted_at", "When it was submitted (zone unknown)."),
        Field("tag.s", TEXTS, "static_tags", "Its tags from static analysis."),
        Field("tag.x", TEXTS, "engine_tags", "Its tags from the scan engines."),
        Field("sb_status", s.TEXT, "sandbox_status", "The status of the sandbox task, such as OK."),
        Field("sandbox_type", s.TEXT, comment="The last environment in which analysis succeeded."),
        Field("sandbox_type_list", TEXTS, "sandbox_types", "Every environment in which analysis succeeded."),
    ),
]
