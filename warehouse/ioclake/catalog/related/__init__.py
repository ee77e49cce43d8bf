"""Unlisted values that the service's answers call malicious or suspicious."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.storage.table import Column

_COLUMNS = [
    Column("key", "VARCHAR", "What every spelling of the value has in common."),
    Column("kind", "VARCHAR", "md5, sha1, sha256, url, domain, ipv4 or ipv6."),
    Column("value", "VARCHAR", "A hash, a URL as it was sent, or a canonical host."),
    Column("host", "VARCHAR", "The canonical host of a URL, domain or address."),
    Column("canonical_url", "VARCHAR", "A URL's canonical form."),
    Column("hashes", "VARCHAR[]", "For a file, every hash that is known of it, the longest first."),
    Column("verdict", "VARCHAR", "malicious or suspicious."),
    Column("malware_family", "VARCHAR", "The family that its own report names."),
    Column("answered_at", "TIMESTAMPTZ", "When the answer that gives the verdict was fetched."),
    Column(
        "evidence",
        "VARCHAR",
        "Where the verdict stands: report (its own), dropped (that of a file that dropped it) "
        "or served (that of a URL that served it).",
    ),
]

FLAGGED = View(
    "_flagged",
    "One row per kind and value that the latest answers call malicious or suspicious, listed or not.",
    {column.name: column.comment for column in _COLUMNS},
)

DECLARATIONS: list[Declaration] = [
    FLAGGED,
    View(
        "related",
        "One row per kind and value that no feed lists, but that the service calls malicious or suspicious.",
        {
            "led_by": "What led to it: each source, with its link in relations, or hosted_on for a listed URL on "
            "this host. Empty if only a person's request did."
        },
        [FLAGGED],
    ),
]
