"""The fields of a domain report, and of the three kinds of IP report."""

from ioclake.sources.fields import scalars as s
from ioclake.sources.fields.shapes import ANY_TEXTS, TEXTS, Field, ListOf, Origins, Record, each, ratio, records, under

_LOCATION = under(
    "location",
    Field("country_code", s.TEXT, comment="The country's two-letter code."),
    Field("country", s.TEXT, comment="The country."),
    Field("province", s.TEXT, comment="The province or state."),
    Field("city", s.TEXT, comment="The city."),
    Field("lat", s.ANY_NUMBER, "latitude", "The latitude, in degrees."),
    Field("lng", s.ANY_NUMBER, "longitude", "The longitude, in degrees."),
)
_PLACE = [*_LOCATION, Field("carrier", s.TEXT, comment="The network operator.")]

_CERTIFICATE = [
    *each(s.TEXT, "subject issuer fingerprint serial_number"),
    Field("purpose", s.PIPED, "purposes"),
    Field("verify", s.TEXT, "signature_algorithm"),
    Field("begin", s.DATE, "valid_from"),
    Field("end", s.DATE, "valid_until"),
    Field("status", s.ANY_INTEGER),
    Field("status_desc", s.TEXT),
    Field("revoked", s.BOOLEAN),
    Field("revoked_time", s.ANY_TIMESTAMP, "revoked_at"),
]
_SERVED_CERTIFICATE = [
    Field("protocol", s.TEXT),
    Field("port", s.ANY_INTEGER),
    *under("digital_certificate", Field("sha256", s.SHA256), *_CERTIFICATE),
]

# The reference spells the key `lables`. The vendor's schema has bare strings in place of these objects.
_LABEL = Record(
    [Field("label_type", s.TEXT, "type"), Field("lables?", TEXTS, "labels"), Field("labels?", TEXTS)], "labels"
)
_LABELS = ListOf(_LABEL, distinct=True)
_TAGS = records(Field("tags_type", s.TEXT, "type"), Field("tags", TEXTS, "labels"), distinct=True)

_ENTRY = [Field("confidence", s.INTEGER), Field("expired", s.BOOLEAN), Field("intel_types", TEXTS, "threat_types")]
_ENTRY_V2 = [
    *_ENTRY,
    Field("intel_labels?", _LABELS, "labels"),
    Field("intel_tags?", _LABELS, "labels"),
    Field("find_time", s.TIMESTAMP, "found_at"),
    Field("update_time", s.TIMESTAMP, "updated_at"),
]
_ENTRY_V1 = [
    Field("source", s.TEXT),
    *_ENTRY,
    Field("intel_tags", _TAGS, "labels"),
    *each(s.DATE, "first_seen last_seen"),
]

_SAMPLES = Field(
    "samples?",
    records(
        Field("sha256", s.SHA256),
        *ratio("ratio"),
        Field("scan_time", s.TIMESTAMP, "scanned_at"),
        *each(s.TEXT, "malware_type malware_family"),
        distinct=True,
    ),
    comment="Files that the service relates to it.",
)

# The selectors `judgments` and `tags_classes` leave out threat_types and intel_labels.
_JUDGED = [
    Field("verdict", s.VERDICT),
    Field("threat_types?", TEXTS, comment="What the service judges it to be, such as C2, Phishing or CDN."),
    Field("intel_labels?", _LABELS, "labels", "Labels by type, such as virus_family, gangs or industry."),
    Field("intelligences?", records(*_ENTRY_V2, distinct=True), "intelligence", "The entries behind the verdict."),
    _SAMPLES,
]
_UPDATED = "When the service last updated its intelligence (zone unknown)."

DOMAIN = [
    *_JUDGED,
    *under(
        "whois?",
        Field("registrar_name", s.TEXT, "registrar", "The registrar."),
        Field("cdate", s.TIMESTAMP, "registered_at", "When the domain was registered (zone unknown)."),
        Field("udate", s.TIMESTAMP, "registration_updated_at", "When its registration last changed (zone unknown)."),
        Field("edate", s.TIMESTAMP, "registration_expires_at", "When its registration ends (zone unknown)."),
        Field("name_server", s.PIPED, "name_servers", "Its name servers."),
        *(
            Field(f"registrant_{key}", s.TEXT, comment=f"The registrant's {key}.")
            for key in ("name", "company", "email", "address", "phone")
        ),
        Field("alexa", s.ANY_INTEGER, "alexa_rank", "Its Alexa rank."),
    ),
    Field("umbrella_rank.global_rank", s.INTEGER, "umbrella_rank", "Its global Umbrella rank."),
    Field("categories?.first_level", TEXTS, "categories", "What kind of site it is."),
    Field("categories?.second_level", s.TEXT, "subcategory", "The same, more finely."),
    Field("pdns?", records(Field("ip", s.ADDRESS), *_PLACE, distinct=True), comment="Passive DNS: its addresses."),
    Field("pdns_count?", s.COUNT, comment="How many addresses it resolves to now."),
    Field("pdns_count?", s.CAPPED, "pdns_count_capped", "pdns_count is only a lower bound."),
    Field("sub_domains_count?", s.COUNT, "subdomain_count", "How many subdomains it has."),
    Field("sub_domains_count?", s.CAPPED, "subdomain_count_capped", "subdomain_count is only a lower bound."),
    Field("ssl_certs?", records(*_CERTIFICATE, distinct=True), "certificates", "Its TLS certificates."),
    Field("update_time", s.TIMESTAMP, "updated_at", _UPDATED),
]

_ASN = under(
    "asn?",
    Field("number", s.INTEGER, "asn", "The number of its autonomous system."),
    Field("info", s.TEXT, "asn_name", "That system's name."),
    Field("rank", s.INTEGER, "asn_risk", "That system's risk, from 0 to 4 (riskiest)."),
)

_WHOIS = [*each(s.TEXT, "admin_c tech_c source"), *each(s.ANY_TIMESTAMP, "udate update_date")]
_RANGE = [*each(s.TEXT, "inetnum net_name country descr"), *_WHOIS]
_CONTACT = [*each(s.TEXT, "address address2 email phone fax_no mnt_by"), *_WHOIS]

IP_V2 = [
    *_JUDGED,
    Field("inbound_verdict", s.VERDICT, comment="The verdict on traffic from the address. ip_v2 only."),
    Field("outbound_verdict", s.VERDICT, comment="The verdict on traffic to it. ip_v2 only."),
    Field("is_highly_active", s.BOOLEAN, "highly_active", "It was highly active lately. ip_v2 only."),
    Field("seen_in_honeypot", s.BOOLEAN, comment="It has visited a honeypot. ip_v2 only."),
    *under("basic", *_PLACE),
    *_ASN,
    Field("scene?", s.TEXT, comment="What it is used for, such as a data centre. ip_v2 only."),
    Field("pdns_count?", s.COUNT, comment="How many domains resolve to it now. ip_v2 only."),
    Field("pdns_count?", s.CAPPED, "pdns_count_capped", "pdns_count is only a lower bound."),
    Field(
        "ssl_certs?",
        records(*_SERVED_CERTIFICATE, Field("period", s.JSON), distinct=True),
        "certificates",
        "The TLS certificates that it serves, by port.",
    ),
    *under(
        "whois?",
        Field(
            "inetnum",
            Record([*_RANGE, *each(s.TEXT, "descr2 mnt_by mnt_irt mnt_lower status")]),
            "whois_inetnum",
            "The registry's record of its address range. ip_v2 only.",
        ),
        Field("inetnum2", Record(_RANGE), "whois_inetnum2", "A second such record. ip_v2 only."),
        Field(
            "irt",
            Record([*each(s.TEXT, "irt abuse_mailbox auth"), *_CONTACT]),
            "whois_irt",
            "The range's incident response team. ip_v2 only.",
        ),
        Field(
            "role",
            Record([*each(s.TEXT, "role nic_hdl country"), *_CONTACT]),
            "whois_role",
            "The range's administrative contact. ip_v2 only.",
        ),
    ),
    Field("update_time?", s.TIMESTAMP, "updated_at", f"{_UPDATED} ip_v2 only."),
]

IP_COMMUNITY = [
    *under(
        "summary?",
        Field("judgments", ANY_TEXTS, "threat_types"),
        Field("whitelist", s.BOOLEAN, "whitelisted", "The service has it on its whitelist. Not from ip_v2."),
        Field("first_seen", s.DATE, "first_reported", "When the service first had intelligence on it. Not from ip_v2."),
        Field("last_seen", s.DATE, "last_reported", "When it last had. Not from ip_v2."),
    ),
    *under("basic?", *_PLACE),
    *_ASN,
    Field(
        "ports?",
        records(Field("port", s.INTEGER), *each(s.TEXT, "module product version detail"), distinct=True),
        comment="Its open ports, and what listens there. Not from ip_v2.",
    ),
    Field("cas?", records(*_SERVED_CERTIFICATE, distinct=True), "certificates"),
    Field("IP", s.ADDRESS, "reported_ip", "The address as the answer repeats it. Not from ip_v2."),
]

IP_V1 = [
    *IP_COMMUNITY,
    *under(
        "summary?",
        Field("family", ANY_TEXTS, "families", "The malware families tied to it. ip_v1 only."),
        Field("APT", s.BOOLEAN, "apt", "It is tied to an advanced persistent threat. ip_v1 only."),
        Field("threat_actor", ANY_TEXTS, "threat_actors", "The groups tied to it. ip_v1 only."),
        Field("tag_categories", s.JSON, comment="Its tags by category. ip_v1 only."),
    ),
    Field("intelligences?", Origins(Record(_ENTRY_V1)), "intelligence"),
    _SAMPLES,
]

_ENTRIES_OF_BOTH = Field(
    "intelligence",
    Origins(Record([*_ENTRY_V1, *_ENTRY_V2])),
    comment="The entries behind the verdict. ip_v1 gives origin, source and two dates, ip_v2 two timestamps.",
)
IP = [*(_ENTRIES_OF_BOTH if field.name == "intelligence" else field for field in IP_V2), *IP_V1]
"""For the columns of the table that the three share."""
