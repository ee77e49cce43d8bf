"""The warehouse that the tests of lookup and hunt search."""

from tests.lake import ago, indicator

SHA256, SHA1, MD5 = "a1" * 32, "b2" * 20, "c3" * 16
LONE_MD5 = "d4" * 16
URL = "http://evil.example/gate.php?id=7"
PAGE = "https://front.example/"
EXPIRED = "http://old.example/a"
ON_BENIGN_HOST = "https://shared.example/u/bad.exe"
OTHER_PORT = "http://evil.example:8080/panel"
BY_ADDRESS = "http://198.51.100.9/bin.sh"
INTERNATIONAL = "http://bücher.example/é"
HOSTILE = "http://quote.example/a'b;c,d=(e)"
SPACED = "http://evil.example/two words.exe"
UNC = "\\\\fileserver\\share\\run.exe"
CROWD = [f"http://crowd.example/get?n={number}" for number in range(12)]
VALUES = [
    *(SHA256, LONE_MD5, URL, PAGE, ON_BENIGN_HOST, OTHER_PORT, BY_ADDRESS, INTERNATIONAL, HOSTILE, SPACED, UNC, *CROWD),
    *("bad.example", "192.0.2.7", "2001:db8::7", "http://single/x", "http://a%23b.example/"),
]


def fill(lake):
    lake.load(ago(60), [indicator(EXPIRED), indicator(URL)])
    lake.load(ago(2), [indicator(value) for value in VALUES])
    summary = {"sample_sha256": SHA256, "sha1": SHA1, "md5": MD5, "threat_level": "malicious"}
    report = {"summary": summary | {"malware_family": "=Fam\x1b[2J"}, "network": {"hosts": ["203.0.113.5"]}}
    lake.answer("file", SHA256, {"response_code": 200, "data": report})
    lake.answer("domain", "shared.example", {"response_code": 200, "data": {"verdict": "benign"}})
    lake.publish()
    return lake
