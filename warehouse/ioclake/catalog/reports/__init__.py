"""What the service answered."""

from collections.abc import Sequence

from ioclake.catalog.declaration import Declaration, View
from ioclake.catalog.reports.file import FILE
from ioclake.catalog.reports.hosts import DOMAIN, IP
from ioclake.catalog.reports.shapes import Field, columns
from ioclake.catalog.reports.url import URL
from ioclake.storage.table import Column, Table

API = Column("api", "VARCHAR", "Where the answer came from: file, url, domain, ip_v2, ip_v1 or ip_community.")
FETCHED_AT = Column("fetched_at", "TIMESTAMPTZ", "When the answer was fetched.")
ANSWER_ID = Column("answer_id", "BIGINT", "Identifies the answer, here and in answer_drift.")
VERDICT = Column("verdict", "VARCHAR", "malicious, suspicious, benign (the service's clean too) or unknown.")
FAMILY = Column("malware_family", "VARCHAR", "The first malware family that the answer names.")
OMITTED = Column("omitted", "VARCHAR[]", "The sections that a selector can leave out and that the answer lacks.")


def _history(name: str, what: str, first: Sequence[Column], fields: Sequence[Field]) -> Table:
    leading = [*first, FETCHED_AT]
    rest = [column for column in columns(fields) if column.name not in {name for name, _, _ in leading}]
    return Table(name, f"One row per answer about {what}, earlier ones too.", [*leading, *rest, OMITTED, ANSWER_ID])


FILE_HISTORY = _history(
    "file_report_history",
    "a file",
    [*columns(FILE[:3]), Column("asked_as", "VARCHAR", "The hash that was sent."), VERDICT],
    FILE,
)
URL_HISTORY = _history("url_report_history", "a URL", [Column("url", "VARCHAR", "The URL, as sent."), VERDICT], URL)
DOMAIN_HISTORY = _history(
    "domain_report_history",
    "a domain",
    [Column("domain", "VARCHAR", "The domain, in canonical form (punycode)."), VERDICT, FAMILY],
    DOMAIN,
)
IP_HISTORY = _history(
    "ip_report_history",
    "an address",
    [
        Column("ip", "VARCHAR", "The address, in canonical form."),
        API._replace(comment="The source of the answer: ip_v2, ip_v1 or ip_community."),
        VERDICT._replace(comment="malicious, suspicious, benign or unknown. Derived for ip_v1 and ip_community."),
        FAMILY,
    ],
    IP,
)

ANSWERS = Table(
    "_answers",
    "One narrow row per readable answer, from which the latest is chosen.",
    [
        ANSWER_ID,
        Column("endpoint", "VARCHAR", "file, url, domain or ip."),
        Column("subject", "VARCHAR", "The file's SHA-256 if that is known, else what was asked."),
        Column("aliases", "VARCHAR[]", "The file's other hashes."),
        FETCHED_AT,
    ],
)

LINKS = Table(
    "_links",
    "One row per answer and link found in it.",
    [
        Column("source", "VARCHAR", "A file's SHA-256 (else the hash asked), a URL as sent, or a canonical host."),
        Column("relation", "VARCHAR", "served, redirects_to, resolves_to, contacted or dropped."),
        Column("target", "VARCHAR", "A file's hash, a URL, or a canonical host."),
        FETCHED_AT._replace(comment="When the newest answer that shows the link was fetched."),
        ANSWER_ID,
    ],
)

DRIFT = Table(
    "answer_drift",
    "One row per answer and field that departs from the service's reference.",
    [
        API,
        Column("value", "VARCHAR", "What was asked about."),
        FETCHED_AT,
        Column("field", "VARCHAR", "The field's path, such as signature[].severity, or $ for the whole answer."),
        Column("problem", "VARCHAR", "missing, extra, mistyped, or unreadable (the answer gives no report)."),
        Column("found", "VARCHAR", "The start of what stood there."),
        ANSWER_ID._replace(comment="Identifies the answer, here and in its report."),
    ],
)

DECLARATIONS: list[Declaration] = [
    FILE_HISTORY,
    URL_HISTORY,
    DOMAIN_HISTORY,
    IP_HISTORY,
    ANSWERS,
    LINKS,
    DRIFT,
    View("_latest_answers", "One row per file, URL, domain and address: its latest answer.", inherits=[ANSWERS]),
    View("file_reports", "One row per file: the latest answer, under any of its hashes.", inherits=[FILE_HISTORY]),
    View("url_reports", "One row per URL: the latest answer.", inherits=[URL_HISTORY]),
    View("domain_reports", "One row per domain: the latest answer.", inherits=[DOMAIN_HISTORY]),
    View("ip_reports", "One row per address: the latest answer, from any of the three sources.", inherits=[IP_HISTORY]),
    View(
        "file_techniques",
        "One row per file and ATT&CK technique that its latest answer shows.",
        {
            "technique_id": "The technique's id, such as T1055.",
            "technique": "Its title.",
            "tactics": "The tactics that it serves.",
            "severity": "The highest severity of the signatures that show it.",
            "descriptions": "What those signatures saw, in English.",
        },
        [FILE_HISTORY],
    ),
    View("relations", "One row per link that the latest answers show.", inherits=[LINKS]),
]
