"""What the feeds said, day by day."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.storage.table import Column, Table

READER_VERSION = 3
"""Of the rules that make these tables from a package. Raise it when a fix should reach the days already loaded."""

FEED = Column("feed", "VARCHAR", "The feed: hash or url.")
FEED_DATE = Column("feed_date", "DATE", "The UTC day of the package.")
STIX_ID = Column("stix_id", "VARCHAR", "The STIX object's id, if it has one.")
KIND = Column("kind", "VARCHAR", "md5, sha1, sha256, sha512, url, domain, ipv4 or ipv6.")
VALUE = Column(
    "value", "VARCHAR", "Hashes and domains in lower case, addresses canonical, URLs as written but refanged."
)
HOST = Column("host", "VARCHAR", "The host of a URL, or the domain or address itself, in canonical form (punycode).")
CANONICAL_URL = Column("canonical_url", "VARCHAR", "For a URL, the form that its other spellings share.")
FILE_HASH = Column(
    "file_hash",
    "VARCHAR",
    "For a hash listed beside a better one of the same file, that one (SHA-256, else SHA-1, MD5).",
)
MODIFIED = Column("modified", "TIMESTAMPTZ", "When the producer made this version of the object.")
REVOKED = Column("revoked", "BOOLEAN", "This version of the object says that it is revoked.")

LISTINGS = Table(
    "listings",
    "One row per feed, day, STIX indicator and value.",
    [
        FEED,
        FEED_DATE,
        KIND,
        VALUE,
        STIX_ID,
        Column("name", "VARCHAR", "The STIX indicator's name."),
        Column("labels", "VARCHAR[]", "Its labels and indicator types."),
        Column("confidence", "INTEGER", "The producer's confidence, 0 to 100."),
        Column("valid_from", "TIMESTAMPTZ", "When the indicator comes into force."),
        Column("valid_until", "TIMESTAMPTZ", "When it stops being in force, if the feed says."),
        REVOKED,
        Column("conditional", "BOOLEAN", "The pattern needs more than this one value."),
        Column("repaired", "BOOLEAN", "The value was defanged, or it or its pattern had a slip with only one reading."),
        MODIFIED,
        HOST,
        CANONICAL_URL,
        FILE_HASH,
        Column("family", "VARCHAR", "The malware that the package says it indicates. listing_malware has every one."),
        Column("tlp", "VARCHAR", "Its strictest TLP marking: clear, green, amber, amber+strict or red."),
    ],
)

STIX_OBJECTS = Table(
    "stix_objects",
    "One row per object in a package.",
    [
        FEED,
        FEED_DATE,
        STIX_ID,
        Column("type", "VARCHAR", "The STIX type, such as indicator or malware."),
        Column("object", "JSON", "The whole object."),
        MODIFIED,
        REVOKED,
    ],
)

REJECTS = Table(
    "rejects",
    "One row per thing in a package that could not be read, or that names nothing ioclake tracks.",
    [
        FEED,
        FEED_DATE,
        STIX_ID,
        Column("reason", "VARCHAR", "Why. It starts with `invalid:` for broken input, `untracked:` for valid input."),
        Column("original", "VARCHAR", "The text as the package has it."),
    ],
)

DAY_TABLES = (LISTINGS, STIX_OBJECTS, REJECTS)

DECLARATIONS: list[Declaration] = [
    *DAY_TABLES,
    View(
        "listing_malware",
        "One row per listing and malware that an `indicates` relationship in the same package ties it to.",
        {"malware": "The malware's name.", "malware_id": "Its STIX id."},
        [LISTINGS],
    ),
]
