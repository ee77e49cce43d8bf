"""Files laid out as producers lay them out, with made-up values. Each must give exactly its indicators."""

import json

import pytest

from ioclake.lists.entries import Refused
from ioclake.lists.reader import Reading

MD5, OTHER_MD5, SHA1, SHA256 = "a1" * 16, "b2" * 16, "c3" * 20, "d4" * 32
A, B, IP, IP2 = "a.example", "b.example", "198.51.100.7", "203.0.113.9"
URL, URL2 = "http://a.example/x.exe", "https://b.example/login?a=1,2"
LINK = "https://vendor.example/report/"


def lines(*texts):
    return "\n".join(texts) + "\n"


LISTS = {
    "plain URLs, with commas in them": (lines(URL, URL2, "http://a.example/a,b"), {URL, URL2, "http://a.example/a,b"}),
    "URLs that all have a delimiter": (lines(f"{URL};s=1", f"{URL};s=2"), {f"{URL};s=1", f"{URL};s=2"}),
    "a URL in a URL": (lines(URL, f"{URL2},{URL}", f"{URL}'"), {URL, f"{URL2},{URL}", f"{URL}'"}),
    "one URL": (URL2, {URL2}),
    "a space in a URL": (lines("http://a.example/my file.exe", f"{URL} loader"), {"http://a.example/my file.exe", URL}),
    "comments": (lines(f"# {LINK}", f"{A} # see, {LINK}", f"{B}\t; old", f"// {IP}", f"{IP2}#4#2#Bad"), {A, B, IP2}),
    "ports and padding": (lines(f"{IP}:8080", "203.000.113.009", "[2001:db8::1]:443"), {IP, IP2, "2001:db8::1"}),
    "ranges": (
        lines("192.0.2.0/24 ; SBL1", "198.51.100.0 - 198.51.100.127", "203.0.113.0 255.255.255.0", f"{IP}/32"),
        {"192.0.2.0/24", "198.51.100.0/25", "203.0.113.0/24", IP},
    ),
    "several on a line": (f"{A}, {B}, {IP}", {A, B, IP}),
    "sha256sum": (lines(f"{SHA256}  run.sh", f"{MD5} *setup.zip"), {SHA256, MD5}),
    "headings": (
        lines("Domains:", "- a[.]example", "", "Imphash", OTHER_MD5, "SHA-256", SHA256, "IPs", "198.51.100[.]7 (C2)"),
        {A, SHA256, IP},
    ),
    "odd defanging": (
        lines("hxxp[s]://a[.]example/x", "b dot example", "c [.] example"),
        {f"https://{A}/x", B, "c.example"},
    ),
    "a title": (lines("Acme malware report", A, URL, B), {A, B, URL}),
    "Markdown": (
        lines(
            "# IOCs",
            "* **MD5**",
            "```text",
            MD5,
            "```",
            "## Imphash",
            "```",
            OTHER_MD5,
            "```",
            "## C2",
            f"- `{IP}`",
            f"- {A}",
        ),
        {MD5, IP, A},
    ),
    "references below": (lines("URLs", URL, URL2, "", "References", LINK), {URL, URL2}),
    "hosts": (lines("127.0.0.1 localhost", "::1 ip6-localhost", f"0.0.0.0\t{A} {B} # ads", "0.0.0.0 0.0.0.0"), {A, B}),
    "hosts with a sinkhole": (lines(f"{IP} {A}", f"{IP} {B}"), {A, B}),
    "Adblock": (
        lines("[Adblock Plus]", "! x", f"||{A}^", f"@@||{B}^", f"{B}##.ad", f"||{B}^$script", f"||{A}/x^$all"),
        {A, f"{A}/x"},
    ),
    "dnsmasq": (lines(f"address=/{A}/0.0.0.0", f"server=/{B}/", "server=/c.example/9.9.9.9"), {A, B}),
    "Unbound": (lines("server:", f'local-zone: "{A}." always_nxdomain', f'local-data: "{B} A 0.0.0.0"'), {A, B}),
    "RPZ": (
        lines(
            "$TTL 30",
            "@ SOA rpz.vendor.example. hostmaster.vendor.example. 1 300 1800 604800 30",
            " NS localhost.",
            f"{A} CNAME . ; malware, see {LINK}",
            f"*.{B} 60 IN CNAME .",
            "c.example CNAME rpz-passthru.",
            "24.0.2.0.192.rpz-ip CNAME .",
        ),
        {A, f"*.{B}", "192.0.2.0/24"},
    ),
    "firewalls": (
        lines(f"deny {IP};", "allow 192.0.2.1;", f"add bad {IP2}", "iptables -A INPUT -s 192.0.2.128/25 -j DROP"),
        {IP, IP2, "192.0.2.128/25"},
    ),
    "only comments": (lines("# Nothing today", f"# {LINK}"), set()),
}
TABLES = {
    "a detail link": (
        lines("phish_id,url,phish_detail_url,submission_time,target", f"1,{URL},{LINK}1,2026-01-01,bank.example"),
        {URL},
    ),
    "where a URL is hosted": (
        lines("url,host,ip,asn", f"{URL},{A},{IP},64500", f'"{URL2}",{B},{IP2},64500'),
        {URL, URL2},
    ),
    "a domain and its address": (
        lines("IP;Domain;Hosting provider", f"{IP};a[.]example;Acme", f"{IP2};N/A;Acme"),
        {IP, IP2, A},
    ),
    "lists side by side": (
        lines("Domains,IPs,URLs,MD5", f"{A},{IP},{URL},{MD5}", "c.example,,,"),
        {A, IP, URL, MD5, "c.example"},
    ),
    "types": (
        lines(
            '"Indicator type","Indicator","Description"',
            f'"FileHash-MD5","{MD5}",""',
            f'"FileHash-IMPHASH","{OTHER_MD5}",""',
            f'"SSLCertFingerprint","{SHA1}",""',
            '"FileName","run.sh",""',
            '"email","x@b.example",""',
            f'"hostname","{A}","{LINK}"',
        ),
        {MD5, A},
    ),
    "ranges in two columns": (
        lines(
            "# Start, end", "Start\tEnd\tNetmask\tName\temail", "192.0.2.0\t192.0.2.255\t24\tisp.example\tx@isp.example"
        ),
        {"192.0.2.0/24"},
    ),
    "ranges with no header": (
        lines("192.0.2.0\t192.0.2.255\t24\t9", "203.0.113.0\t203.0.113.255\t24\t8"),
        {"192.0.2.0/24", "203.0.113.0/24"},
    ),
    "no header, with a link": (
        lines(f"{A},Used by x,2026-01-01,{LINK}x.txt", f"{B},Used by y,2026-01-01,{LINK}y.txt"),
        {A, B},
    ),
    "no header, with file names": (lines(f"{SHA256},run.sh", f"{MD5},x.exe"), {SHA256, MD5}),
    "Zeek intel": (
        lines(
            "#fields\tindicator\tindicator_type\tmeta.url", f"{IP}\tIntel::ADDR\t{LINK}", f"{SHA1}\tIntel::CERT_HASH\t-"
        ),
        {IP},
    ),
    "MISP's CSV": (
        lines(
            "uuid,type,value,to_ids", f"1,filename|md5,run.sh|{MD5},1", f"2,domain,{B},0", f"3,ip-dst|port,{IP}|80,1"
        ),
        {MD5, IP},
    ),
    "a title, and a second table": (
        lines("Acme report,,", ",,", "SHA256,Imphash,File", f"{SHA256},{MD5},run.sh", ",,", "Note,Domain,", f"C2,{A},"),
        {SHA256, A},
    ),
    "a cell of several lines": (
        lines("ioc,note", f'"MD5: {MD5}\nImphash: {OTHER_MD5}\nSHA1: {SHA1}","a, b"'),
        {MD5, SHA1},
    ),
    "bars": (
        lines(
            f"64500 | Acme, Inc. | {IP} | 2026-01-01 00:00:00 | ssh",
            f"64501 | Other | {IP2} | 2026-01-01 00:00:00 | ssh",
        ),
        {IP, IP2},
    ),
    "spaces": (lines(f"2026-01-01  {A}", f"2026-01-02  {B}"), {A, B}),
    "an advisory": (
        lines(
            "INDICATOR_VALUE,TYPE,COMMENT,HANDLING", "198[.]51[.]100[.]7,IPV4ADDR,,TLP:WHITE", f"{A},FQDN,,TLP:WHITE"
        ),
        {IP, A},
    ),
    "a description as a row": (lines("Indicator_type,Data,Note", f"Description,{LINK},", f"url,{URL},"), {URL}),
    "types as authors write them": (
        lines(
            "Indicator,Data,Note", f"url_path,{URL},", "URL,b[.]example,C2", f"sha1,SHA1:  {SHA1},", "file_path,x.sh,"
        ),
        {URL, B, SHA1},
    ),
    "a type that is no kind": (lines("Host,Type", f"{A},Email", f"{B},Command and Control"), {A, B}),
    "a revoked row": (lines("value,revoked", f"{A},false", f"{B},true"), {A}),
    "a spreadsheet's error": (lines(f"#VALUE!;{A}", f"2;{B}", f"#3;{IP}"), {A, B, IP}),
    "a code fence": (lines("```csv", f"1,{A}", f"2,{B}", "```"), {A, B}),
    "a header alone": (lines("first_seen,url"), set()),
}
DOCUMENTS = {
    "pulses": (
        {
            "next": LINK + "2",
            "results": [
                {
                    "id": "f" * 24,
                    "references": [LINK],
                    "indicators": [{"indicator": A, "type": "domain"}, {"indicator": MD5, "type": "FileHash-IMPHASH"}],
                }
            ],
        },
        {A},
    ),
    "hosting details": (
        [{"url": URL, "phish_detail_url": LINK, "details": [{"ip_address": IP, "cidr_block": "198.51.100.0/24"}]}],
        {URL},
    ),
    "a reverse name": ([{"ip_address": IP, "hostname": "host.isp.example", "as_number": 1, "country": "US"}], {IP}),
    "lists by kind": (
        {"url": LINK, "domains": [A, B], "ips": [IP], "files": ["run.sh"], "md5": [MD5]},
        {A, B, IP, MD5},
    ),
    "an ETag": ({"result": {"cidrs": ["192.0.2.0/24"], "etag": MD5}}, {"192.0.2.0/24"}),
    "a bare list": ([A, IP], {A, IP}),
    "keyed by value": ({A: {"score": 1}, B: {"score": 2}}, {A, B}),
    "rows": ({"data": [[1, IP], [2, IP2]]}, {IP, IP2}),
    "a certificate inside": ([{"ip": IP, "certificate": {"sha1": SHA1, "domain": A}}], {IP}),
    "an empty list": ([], set()),
}
PROSE = {
    "defanged": (
        lines(
            "# A campaign",
            f"Its run.sh ({SHA256}, imphash {OTHER_MD5}), calls hxxp://a[.]example/x.exe and 198.51.100[.]7:443.",
            f"It imitates bank.example, as [we wrote]({LINK}) at https://www.virustotal.example/file/{MD5}.",
            "Write to intel@vendor[.]example. The victim was at 10.0.0.5.",
        ),
        {SHA256, URL, IP},
    ),
    "not defanged": (
        lines(f"The implant uses WScript.Shell to fetch {URL}, then asks {B} for setup.zip.", f"See {LINK} for more."),
        {URL, B},
    ),
    "AsciiDoc": (
        lines(
            f"The post is at {LINK}",
            "",
            "== Files",
            "|===",
            "|SHA-1 | Filename | Detection",
            f"|`{SHA1.upper()}` | `x.cr` | Win32/Agent.ET",
            "|===",
            "== Network",
            "|===",
            "| IP address | Domain",
            "| `198.51.100[.]7` | a[.]example",
            "|===",
            "* `box@mail[.]example`",
        ),
        {SHA1, IP, A},
    ),
    "traffic notes": (
        lines(
            "REFERENCES:",
            f"- {LINK}",
            "",
            "TRAFFIC:",
            "- 198.51.100[.]7 port 443 - a[.]example - HTTPS",
            f"- SHA256 hash: {SHA256}",
            "- File name: x.zip",
        ),
        {IP, A, SHA256},
    ),
    "a table in Markdown": (
        lines(
            "Some files were found.", "", "| SHA-1 | Imphash | Name |", "|---|---|---|", f"| `{SHA1}` | {MD5} | x.com |"
        ),
        {SHA1},
    ),
    "a web page": (
        f"<!DOCTYPE html><script>go('{LINK}')</script><p>It calls a[.]example.</p><a href='{LINK}'>More</a>"
        f"<table><tr><th>MD5</th><th>JA3</th></tr>\n<tr><td><p>{MD5}</p></td>\n<td>{OTHER_MD5}</td></tr></table>",
        {A, MD5},
    ),
}
CASES = LISTS | TABLES | PROSE | {name: (json.dumps(one), right) for name, (one, right) in DOCUMENTS.items()}
CASES["JSON in a fence"] = (lines("```json", json.dumps([{"url": URL, "link": LINK}], indent=1), "```"), {URL})
CASES["JSON Lines"] = (
    lines('{"cidr": "192.0.2.0/24"}', f'{{"type": "metadata", "terms": "{LINK}"}}'),
    {"192.0.2.0/24"},
)


def values(path, **options):
    return {value for table in Reading(path, **options) for value in table["value"].to_pylist()}


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_its_indicators_and_no_lookalike(tmp_path, name):
    text, right = CASES[name]
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-16")):
        (tmp_path / "file").write_bytes(data)
        assert values(tmp_path / "file") == right
        if name not in PROSE:
            assert values(tmp_path / "file", prose=False) == right


def test_real_feeds_give_their_expected_values(shared):
    for name, expected in json.loads((shared / "feeds/expected.json").read_text()).items():
        if expected["listed"]:
            assert values(shared / "feeds" / name) == set(expected["listed"]), name
        else:
            with pytest.raises(Refused, match="only looks like them"):
                values(shared / "feeds" / name)
