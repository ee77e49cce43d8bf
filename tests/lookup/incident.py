"""A small incident: a listed URL serves a listed file, which drops others and calls home."""

from ioclake.catalog.indicators.tlp import TLP_1_IDS
from tests.lake import ago, indicator

URL = "http://drop.example/a.exe"
LOADER, LOADER_MD5 = "10" * 32, "11" * 16
PAYLOAD, PAYLOAD_SHA1, PAYLOAD_MD5 = "20" * 32, "21" * 20, "22" * 16
HARMLESS, CLEARED, SERVED = "30" * 32, "31" * 32, "32" * 32
LISTED_MD5, ITS_SHA256 = "40" * 16, "41" * 32
SAMPLES = [f"{number:02x}" * 32 for number in range(0x50, 0x5C)]
C2, C2_ADDRESS, CONTACTED = "c2.example", "203.0.113.5", "time.example"
ASKED_URL = "HTTP://Asked.example:80/a/../b"
CROWD = [f"http://crowd.example/{number}" for number in range(12)]
DOMAINS = [
    *("bad.example", "*.wild.example", "cdn.example", "*.blogs.example", "müll.example"),
    *("github.io", "*.co.uk", "mine.github.io", "amazonaws.com", "any.ck", "www.ck", "公司.cn"),
]
ADDRESSES = ["203.0.113.9", "203.0.114.9", "2001:db8::7", "2001:db9::7", "http://203.0.113.200:8080/x"]

HOSTS_OF_URLS = ["ours.example", "revoked.example", "partner.example", "github.com", "files.cdn.example", "10.1.1.1"]

CASES = [
    (PAYLOAD, [(PAYLOAD, "related")]),
    (PAYLOAD_MD5.upper(), [(PAYLOAD_MD5, "related")]),
    (SERVED, [(SERVED, "related")]),
    (HARMLESS, []),
    (CLEARED, []),
    (ITS_SHA256, [(LISTED_MD5, "alias")]),
    (LOADER_MD5, [(LOADER, "alias")]),
    ("c2[.]example", [(C2, "related")]),
    ("http://c2.example/gate", [(C2, "related")]),
    ("a.c2.example", []),
    (C2_ADDRESS, [(C2_ADDRESS, "related")]),
    (CONTACTED, []),
    ("https://asked.example/b", [(ASKED_URL, "related")]),
    ("drop.example", [(URL, "host"), ("drop.example", "related")]),
    (URL, [(URL, "exact")]),
    ("bad.example", [("bad.example", "exact")]),
    ("http://bad.example/x", [("bad.example", "host")]),
    ("x.y.Bad.example", [("bad.example", "subdomain")]),
    ("https://x.bad.example/a", [("bad.example", "subdomain")]),
    ("a.bad.example", [("http://a.bad.example/x", "host"), ("bad.example", "subdomain")]),
    ("http://a.bad.example/x", [("http://a.bad.example/x", "exact")]),
    ("notbad.example", []),
    ("bad.example.org", []),
    ("a.b.wild.example", [("*.wild.example", "subdomain")]),
    ("*.wild.example", [("*.wild.example", "exact")]),
    ("wild.example", []),
    ("www.müll.example", [("müll.example", "subdomain")]),
    ("www.xn--mll-hoa.example", [("müll.example", "subdomain")]),
    *((name, []) for name in ("a.cdn.example", "a.blogs.example")),
    *((name, []) for name in ("you.github.io", "a.co.uk", "a.any.ck", "a.公司.cn", "bucket.s3.amazonaws.com")),
    ("github.io", [("github.io", "exact")]),
    ("a.mine.github.io", [("mine.github.io", "subdomain")]),
    ("a.www.ck", [("www.ck", "subdomain")]),
]


def _answer(lake, api, value, **data):
    lake.answer(api, value, {"response_code": 200, "data": data})


def _summary(sha256, level, **more):
    return {"sample_sha256": sha256, "threat_level": level} | more


def fill(lake):
    lake.load(ago(200), [indicator("http://expired.example/a")])
    lake.load(
        ago(2),
        [
            *(
                indicator(url, labels=["phishing"], confidence=0, object_marking_refs=[TLP_1_IDS["amber"]])
                for url in CROWD
            ),
            *map(indicator, [URL, LOADER, LISTED_MD5, *SAMPLES, *DOMAINS, *ADDRESSES, "http://a.bad.example/x"]),
            indicator("revoked.example", revoked=True),
            indicator("early.example", valid_from="2999-01-01T00:00:00Z"),
            indicator("ours.example"),
            *(indicator(f"https://{host}/kit") for host in HOSTS_OF_URLS),
            indicator("microsoft.com"),
            indicator("http://192.0.2.1/8"),
        ],
    )
    lake.suppress("ours.example", "our own site")
    lake.suppress("partner.example", "they have cleaned up")
    _answer(
        lake,
        "file",
        LOADER,
        summary=_summary(
            LOADER, "malicious", md5=LOADER_MD5, malware_family="Loader", file_name="[x](http://e.example)|*"
        ),
        multiengines={"detect_rate": "2/3", "result": {"A": "Trojan.Gen", "B": "safe", "C": "<b>Bad</b>"}},
        signature=[
            {"name": "inject", "severity": 3, "attck_id": "T1055", "attck_info": {"title": "Process Injection"}}
        ],
        network={"domains": [{"domain": C2, "ip": C2_ADDRESS}, {"domain": CONTACTED, "ip": "192.0.2.1"}]},
        dropped=[
            {"sha256": PAYLOAD, "sha1": PAYLOAD_SHA1, "md5": PAYLOAD_MD5, "name": "p.dll", "threat_level": "malicious"},
            {"sha256": HARMLESS, "name": "notes.txt", "threat_level": "unknown"},
            {"sha256": CLEARED, "threat_level": "suspicious"},
            {"sha256": ITS_SHA256, "md5": LISTED_MD5, "threat_level": "malicious"},
        ],
    )
    _answer(lake, "file", CLEARED, summary=_summary(CLEARED, "clean"))
    for sample in SAMPLES:
        _answer(lake, "file", sample, summary=_summary(sample, "malicious"), network={"dns": [{"request": C2}]})
    sandbox = _summary(SERVED, "suspicious")
    _answer(lake, "url", URL, threat_level="malicious", details={"sha256s": [LOADER]}, sandbox=sandbox)
    _answer(lake, "url", ASKED_URL, threat_level="malicious")
    labels = [{"label_type": "virus_family", "labels": ["Stealer"]}]
    whois = {"registrar_name": "Cheap Names", "cdate": "2026-01-02 03:04:05"}
    _answer(lake, "domain", C2, verdict="malicious", threat_types=["C2"], intel_labels=labels, whois=whois)
    _answer(lake, "ip_v2", C2_ADDRESS, verdict="suspicious", asn={"number": 64500, "info": "Bulletproof Ltd"})
    for host, verdict in [("drop", "malicious"), ("bad", "malicious"), ("cdn", "benign"), ("blogs", "benign")]:
        _answer(lake, "domain", f"{host}.example", verdict=verdict)
    _answer(lake, "domain", "files.cdn.example", verdict="benign")
    lake.publish_views()
    line = '10.0.0.{0} - - [0{0}/Jan/2026:08:00:00.25 +0000] "{1} HTTP/1.1" 200 5\n'
    visits = [*((client, f"GET {URL}") for client in (2, 3, 2)), (4, "CONNECT crowd.example:443")]
    lake.log.write_text("".join(line.format(*visit) for visit in visits))
    assert lake.call("hunt", lake.log, "--record").returncode == 0
    return lake
