"""The query endpoints. The paths and parameters are those of the vendor's OpenAPI files.

A new endpoint needs its declaration here, and its budget in settings.py and docs/settings.md.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ioclake.settings import Settings
from ioclake.sources.fields.file import FILE
from ioclake.sources.fields.hosts import DOMAIN, IP, IP_COMMUNITY, IP_V1, IP_V2
from ioclake.sources.fields.shapes import Field, columns
from ioclake.sources.fields.url import URL
from ioclake.storage.table import Column, Table

Endpoint = str
"""An endpoint's name: a key of `ENDPOINTS`."""


class Selector(NamedTuple):
    """A parameter that narrows an answer, filled from a setting."""

    parameter: str
    setting: str
    allowed: str
    """The values that the reference allows, with spaces between."""
    all_by_default: bool = False


class Api(NamedTuple):
    """One version of an endpoint."""

    path: str
    fields: Sequence[Field]
    selectors: Sequence[Selector] = ()
    value_parameter: str = "resource"


class EndpointSpec(NamedTuple):
    name: Endpoint
    kinds: Sequence[str]
    """The kinds of value that it answers about."""
    apis: Mapping[str, Api]
    """By the name that api_calls shows. Of several, `IOCLAKE_<NAME>_ENDPOINT` chooses one."""
    history: Table
    latest: str
    """What a row of the view `<name>_reports` is."""
    probe: str
    """A harmless value for `doctor` to ask about."""

    @property
    def view(self) -> str:
        return f"{self.name}_reports"

    @property
    def budget_setting(self) -> str:
        return f"budget_{self.name}"

    def budget(self, settings: Settings) -> int:
        return int(getattr(settings, self.budget_setting))

    def api(self, settings: Settings) -> str:
        return f"{self.name}_{getattr(settings, f'{self.name}_endpoint')}" if len(self.apis) > 1 else self.name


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


_SANDBOXES = (
    "win7_sp1_enx64_office2013 win7_sp1_enx86_office2013 win7_sp1_enx86_office2010 win7_sp1_enx86_office2007 "
    "win7_sp1_enx86_office2003 win10_1903_enx64_office2016 ubuntu_1704_x64 centos_7_x64 kylin_desktop_v10"
)
_FILE_SECTIONS = "summary network signature static dropped pstree multiengines strings"
_DOMAIN_PARTS = (
    "pdns whois ssl_certs intelligences judgments tags_classes samples categories sub_domains_count pdns_count"
)
_IP_PARTS = "asn ssl_certs intelligences judgments tags_classes samples update_time pdns_count scene whois"

_DECLARED = [
    EndpointSpec(
        "file",
        ("md5", "sha1", "sha256", "sha512"),
        {
            "file": Api(
                "/v2/file/query",
                FILE,
                [
                    # What a query returns without this is not documented.
                    Selector("query_fields", "file_sections", _FILE_SECTIONS, all_by_default=True),
                    Selector("sandbox_type", "file_sandbox", _SANDBOXES),
                ],
            )
        },
        _history(
            "file_report_history",
            "a file",
            [*columns(FILE[:3]), Column("asked_as", "VARCHAR", "The hash that was sent."), VERDICT],
            FILE,
        ),
        "One row per file: the latest answer, under any of its hashes.",
        "275a021bbfb6489e54d471899f7db9d1663fc695ec2fe2a2c4538aabf651fd0f",  # the EICAR test file
    ),
    EndpointSpec(
        "url",
        ("url",),
        {"url": Api("/v2/url/query", URL, value_parameter="url")},
        _history("url_report_history", "a URL", [Column("url", "VARCHAR", "The URL, as sent."), VERDICT], URL),
        "One row per URL: the latest answer.",
        "http://example.com/?a=1&b=%20",
    ),
    EndpointSpec(
        "domain",
        ("domain",),
        {"domain": Api("/v2/domain/query", DOMAIN, [Selector("exclude", "domain_exclude", _DOMAIN_PARTS)])},
        _history(
            "domain_report_history",
            "a domain",
            [Column("domain", "VARCHAR", "The domain, in canonical form (punycode)."), VERDICT, FAMILY],
            DOMAIN,
        ),
        "One row per domain: the latest answer.",
        "example.com",
    ),
    EndpointSpec(
        "ip",
        ("ipv4", "ipv6"),
        {
            "ip_v2": Api("/v2/ip/query", IP_V2, [Selector("exclude", "ip_exclude", _IP_PARTS)]),
            "ip_v1": Api(
                "/v1/ip/query",
                IP_V1,
                [Selector("include", "ip_include", "summary intelligences samples ports cas basic asn")],
            ),
            "ip_community": Api(
                "/v1/community/ip", IP_COMMUNITY, [Selector("include", "ip_include", "summary ports cas basic asn")]
            ),
        },
        _history(
            "ip_report_history",
            "an address",
            [
                Column("ip", "VARCHAR", "The address, in canonical form."),
                API._replace(comment="The source of the answer: ip_v2, ip_v1 or ip_community."),
                VERDICT._replace(
                    comment="malicious, suspicious, benign or unknown. Derived for ip_v1 and ip_community."
                ),
                FAMILY,
            ],
            IP,
        ),
        "One row per address: the latest answer, from any of the three sources.",
        "192.0.2.1",
    ),
]

ENDPOINTS: Mapping[Endpoint, EndpointSpec] = {endpoint.name: endpoint for endpoint in _DECLARED}
APIS: Mapping[str, Api] = {name: api for endpoint in _DECLARED for name, api in endpoint.apis.items()}
