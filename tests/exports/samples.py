"""Values that exports tend to get wrong."""

import hashlib

from tests.lake import ago, indicator

HASHES = [hashlib.new(name, b"sample").hexdigest() for name in ("md5", "sha1", "sha256", "sha512")]
UNC_PATH = r"\\files.example\share\x41.dll"
LINE_SEPARATOR = "http://a.example/one\u2028shared.example"
FORMULA = "=1+1@a.example/x"
AWKWARD = [
    *HASHES,
    "listed.example",
    "bücher.example",
    "198.51.100.7",
    "2001:db8::7",
    'http://a.example/it\'s?q="x",y',
    "http://a.example/back\\slash\\'\\",
    "http://a.example/tab%09and%0D%0Abreak",
    "http://a.example/路径/😀",
    "http://a.example/two words",
    UNC_PATH,
    LINE_SEPARATOR,
    FORMULA,
]
FAMILY = "=cmd|' /C \"x\"'!A0\tback\\slash\r\n木马"


def url_indicator(url):
    """For text that a person could not type as a URL, but a feed can list as one."""
    return indicator("[url:value = '" + url.replace("\\", "\\\\").replace("'", "\\'") + "']")


def file_answer(sha256, level="malicious", family=""):
    return {"response_code": 200, "summary": {"threat_level": level, "malware_family": family, "sample_sha256": sha256}}


def url_answer(level):
    return {"response_code": 200, "data": {"threat_level": level}}


def fill(lake):
    lake.load(ago(2), [url_indicator(value) if "/" in value else indicator(value) for value in AWKWARD])
    lake.answer("file", HASHES[2], file_answer(HASHES[2], family=FAMILY))
    lake.publish_views()
    return lake
