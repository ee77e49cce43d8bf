"""What the service answered."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.sources.endpoints import ANSWER_ID, API, ENDPOINTS, FETCHED_AT
from ioclake.storage.table import Column, Table

FILE_HISTORY = ENDPOINTS["file"].history

ANSWERS = Table(
    "_answers",
    "One narrow row per readable answer, from which the latest is chosen.",
    [
        ANSWER_ID,
        Column("endpoint", "VARCHAR", "file, url, domain or ip."),
        Column("subject", "VARCHAR", "The file's SHA-256 if that is known, else what was asked."),
        Column("aliases", "VARCHAR[]", "The file's other hashes."),
        FETCHED_AT,
        Column("host", "VARCHAR", "A URL's canonical host."),
        Column("canonical_url", "VARCHAR", "Its canonical form."),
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
    *(endpoint.history for endpoint in ENDPOINTS.values()),
    ANSWERS,
    LINKS,
    DRIFT,
    View(
        "_latest_answers",
        "One row per file, URL, domain and address: its latest answer.",
        inherits=[ANSWERS],
        materialized=True,
    ),
    *(
        View(
            endpoint.view,
            endpoint.latest,
            inherits=[endpoint.history],
            generated=f"FROM {endpoint.history.name}\n"
            f"WHERE answer_id IN (SELECT answer_id FROM _latest_answers WHERE endpoint = '{name}')",
        )
        for name, endpoint in ENDPOINTS.items()
    ),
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
