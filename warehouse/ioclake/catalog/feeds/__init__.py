"""What the feeds said, day by day."""

from ioclake.catalog.declaration import Declaration
from ioclake.storage.table import Column, Table

READER_VERSION = 4
"""Of the rules that make these tables from a package. Raise it when a fix should reach the days already loaded."""

FEED = Column("feed", "VARCHAR", "The feed: the service's hash or url, or the name of another.")
FEED_DATE = Column("feed_date", "DATE", "The UTC day of the package.")
STIX_ID = Column("stix_id", "VARCHAR", "The STIX object's id, if it has one.")
KIND = Column("kind", "VARCHAR", "md5, sha1, sha256, sha512, url, domain, ipv4, ipv6 or range.")
VALUE = Column(
    "value",
    "VARCHAR",
    "Hashes and domains in lower case, addresses and ranges canonical, URLs as written but refanged.",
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
CREATED = Column("created", "TIMESTAMPTZ", "When the producer made the object's first version.")
MARKING_REFS = Column("marking_refs", "VARCHAR[]", "The ids of its markings, other than the standard ones.")

LISTINGS = Table(
    "listings",
    "One row per feed, day, version of a STIX indicator, and value.",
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
        Column("family", "VARCHAR", "The family that its properties name, else the one that its package ties it to."),
        Column("tlp", "VARCHAR", "Its own strictest TLP marking, as far as its package tells."),
        Column("properties", "JSON", "Every property beyond the standard, from the top level and from extensions."),
        CREATED,
        Column("pap", "VARCHAR", "Its own strictest PAP marking: clear, green, amber or red."),
        MARKING_REFS,
        Column("family_linked", "BOOLEAN", "The family comes from a relationship, which a later package may revoke."),
        Column("downloaded", "BOOLEAN", "The package was downloaded from the service."),
        Column("membership", "VARCHAR", "For a polled list, which stores only changes: joined or left."),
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

LINKS = Table(
    "_stix_links",
    "One row per object that lists no value, but bears on the listings of any day of its feed.",
    [
        FEED,
        FEED_DATE,
        STIX_ID,
        Column(
            "type", "VARCHAR", "indicator, relationship, malware, container, marking-definition; NULL for the package."
        ),
        CREATED,
        MODIFIED,
        REVOKED,
        Column("value", "VARCHAR", "What it names: a malware's name, or a relationship's two ends."),
        Column("source", "VARCHAR", "The indicator that a relationship starts from."),
        Column("targets", "VARCHAR[]", "The malware that a relationship leads to, or the objects in a container."),
        Column("is_family", "BOOLEAN", "The malware is a family, not one sample."),
        Column("context", "BOOLEAN", "The container's objects are not meant for detection."),
        Column("tlp", "VARCHAR", "The TLP level that it has, or defines."),
        Column("pap", "VARCHAR", "The PAP level that it has, or defines."),
        Column("statement", "VARCHAR", "The text of a marking that is neither."),
        MARKING_REFS,
    ],
)

DAY_TABLES = (LISTINGS, STIX_OBJECTS, REJECTS, LINKS)

DECLARATIONS: list[Declaration] = [*DAY_TABLES]
