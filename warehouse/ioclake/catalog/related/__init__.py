"""Unlisted values that the service's answers call malicious or suspicious."""

from ioclake.catalog.declaration import Declaration, View

_COLUMNS = {
    "key": "What every spelling of the value has in common.",
    "kind": "md5, sha1, sha256, url, domain, ipv4 or ipv6.",
    "value": "A hash, a URL as it was sent, or a canonical host.",
    "host": "The canonical host of a URL, domain or address.",
    "canonical_url": "A URL's canonical form.",
    "hashes": "For a file, every hash that is known of it.",
    "verdict": "malicious, suspicious or benign.",
    "malware_family": "The family that its own report names.",
    "answered_at": "When the answer that gives the verdict was fetched.",
    "evidence": "Where the verdict stands: report (its own), dropped (that of a file that dropped it) "
    "or served (that of a URL that served it).",
}

REPORT_INDEX = View(
    "_report_index",
    "One row per value that the latest answers judge or know another hash of, sorted by key for look-ups.",
    _COLUMNS,
    materialized=True,
)

DECLARATIONS: list[Declaration] = [
    REPORT_INDEX,
    View("_flagged", "Those that are malicious or suspicious, listed or not.", inherits=[REPORT_INDEX]),
    View(
        "related",
        "One row per kind and value that no feed lists, but that the service calls malicious or suspicious.",
        {
            "led_by": "What led to it: each source, with its link in relations, or hosted_on for a listed URL on "
            "this host. Empty if only a person's request did.",
            "verdict": "malicious or suspicious.",
        },
        [REPORT_INDEX],
    ),
]
