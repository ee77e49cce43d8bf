import pytest

from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.shapes import Listings
from tests.feeds.stix.reading import MD5, SHA1, SHA256, bundle, item, read

URL = "url:value = 'http://a.example/'"
H5, H1, H256 = f"file:hashes.MD5 = '{MD5}'", f"file:hashes.'SHA-1' = '{SHA1}'", f"file:hashes.sha256 = '{SHA256}'"


def listed(pattern, *columns):
    result = read(bundle(item(pattern=pattern)))
    return sorted(tuple(row[column] for column in columns) for row in result.listings)


@pytest.mark.parametrize(
    ("pattern", "kind", "value", "repaired"),
    [
        ("[url:value='http://a.example/A?b=c] OR [d},{']", "url", "http://a.example/A?b=c] OR [d},{", False),
        (r"[url:value = 'http://a.example/it\'s\\']", "url", "http://a.example/it's\\", False),
        ("[url:value = 'http://a.example/it's']", "url", "http://a.example/it's", True),
        ("[url:value = 'http://a.example/?q='a'']", "url", "http://a.example/?q='a'", True),
        (r"[url:value = '\\a.example\share\']", "url", "\\\\a.example\\share\\", True),
        ("[url:value = 'hxxps://a[.]example/']", "url", "https://a.example/", True),
        (f"{URL}]", "url", "http://a.example/", True),
        (f"[{URL}", "url", "http://a.example/", True),
        (URL, "url", "http://a.example/", True),
        ("[domain-name:value = '_A.Bücher.example']", "domain", "_a.bücher.example", False),
        ("[domain-name:value = '192.0.2.1']", "ipv4", "192.0.2.1", False),
        ("[ipv4-addr:value = '192.0.2.1/32']", "ipv4", "192.0.2.1", False),
        ("[network-traffic:dst_ref.value = '2001:DB8:0::1']", "ipv6", "2001:db8::1", False),
        (f"[file:hashes.'md5' = '{MD5.upper()}']", "md5", MD5, False),
        (f"[file:hashes.SHA-256 = '{SHA256}']", "sha256", SHA256, True),
        (f"[file:hashes.sha_512 IN ('{SHA256 * 2}', '{SHA256 * 2}')]", "sha512", SHA256 * 2, False),
        (f"[{URL} OR url:value != 'http://b.example/']", "url", "http://a.example/", False),
    ],
)
def test_value(pattern, kind, value, repaired):
    assert listed(pattern, "kind", "value", "repaired") == [(kind, value, repaired)]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"pattern": "[url:value != 'http://a.example/']"}, "untracked:"),
        ({"pattern": "[url:value NOT IN ('http://a.example/')]"}, "untracked:"),
        ({"pattern": "[url:value MATCHES 'a.example']"}, "untracked:"),
        ({"pattern": r"[process:command_line = '[url:value = \'http://a.example/\']']"}, "untracked:"),
        ({"pattern": f"[file:hashes.IMPHASH = '{MD5}' OR x509-certificate:hashes.MD5 = '{MD5}']"}, "untracked:"),
        ({"pattern": f"[{URL}]", "pattern_type": "yara"}, "untracked: a pattern in 'yara'"),
        ({"pattern": f"[file:hashes.MD5 = '{SHA1}']"}, "invalid: not a md5"),
        ({"pattern": "[file:hashes.MD5 = 1]"}, "invalid:"),
        ({"pattern": f"[{URL} or {URL}]"}, "invalid: not a STIX pattern"),
        ({"pattern": f"[{URL}] [{URL}]"}, "invalid: not a STIX pattern"),
        ({"pattern": f"[url:value = 'http://a.example/it's' OR {URL}]"}, "invalid: not a STIX pattern"),
        ({"pattern": "[url:value = 'http://a.example/it's"}, "invalid: not a STIX pattern"),
        ({"pattern": r"[url:value = 'http://a.example/it's\\']"}, "invalid: not a STIX pattern"),
        ({"pattern": "[" + "(" * 5000 + URL + ")" * 5000 + "]"}, "invalid: not a STIX pattern: its brackets"),
        ({"pattern": f"[{URL}]".ljust(limits.MAX_PATTERN_CHARACTERS + 1)}, "invalid: the pattern is longer"),
    ],
)
def test_reject(fields, reason):
    result = read(bundle(item(**fields)))
    (reject,) = result.rejects
    assert result.listings == []
    assert reject["reason"].startswith(reason)
    assert (reject["stix_id"], reject["original"]) == ("indicator--0", fields["pattern"])


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (f"[{H5} OR {H1} OR {H256}]", [(MD5, False, SHA256), (SHA1, False, SHA256), (SHA256, False, None)]),
        (f"[{H5} AND {H1}]", [(MD5, True, SHA1), (SHA1, True, None)]),
        (f"[{H5} AND {H1} AND file:size = 5]", [(MD5, True, SHA1), (SHA1, True, None)]),
        (f"[{H5}] FOLLOWEDBY [{H1}]", [(MD5, True, None), (SHA1, True, None)]),
        (f"[{H5} OR {H1} AND file:name = 'a']", [(MD5, False, None), (SHA1, True, None)]),
        (f"[{H5} OR {H1} OR {H5.replace('aa', 'dd')}]", [(v, False, None) for v in (MD5, SHA1, "d" * 32)]),
        (f"[{H5} OR file:hashes.SHA256 = 'short']", [(MD5, False, None)]),
        (f"[{H5} AND file:name = 'a' OR {H5}]", [(MD5, False, None)]),
        (f"[{H5}] REPEATS 2 TIMES", [(MD5, True, None)]),
        (f"[{H5}] START '2020-01-01T00:00:00Z' STOP '2021-01-01T00:00:00Z'", [(MD5, True, None)]),
        (f"(([({H5})])) WITHIN 5 SECONDS", [(MD5, False, None)]),
        (
            "[network-traffic:dst_ref.type = 'ipv4-addr' AND network-traffic:dst_ref.value = '192.0.2.1']",
            [("192.0.2.1", False, None)],
        ),
    ],
)
def test_conditions_and_hashes_of_one_file(pattern, expected):
    assert listed(pattern, "value", "conditional", "file_hash") == expected


def test_thousands_of_terms_and_path_case():
    urls = sorted(f"http://a.example/{letter}{number}" for letter in "aA" for number in range(1500))
    assert listed("[" + " OR ".join(f"url:value = '{url}'" for url in urls) + "]", "value") == [(u,) for u in urls]


def test_ordinary_shapes_take_the_fast_path():
    shapes = [f"([({URL})])", f"[{H5} AND file:name = 'a']", f"[{H5} AND file:size = 12]", f"[{H5} OR {H1}]"]
    assert Listings().add_regular(enumerate([*shapes, "[url:value IN ('a', 'b')]"])) == []


@pytest.mark.parametrize(
    ("more", "conditional"),
    [
        ("url:x_misp_domain = 'a.example' AND url:x_misp_port = '80'", False),
        ("url:value = 'http://b.example/'", True),
        ("url:x_method = 'POST'", True),
    ],
)
def test_a_url_beside_its_own_parts_is_not_conditional(more, conditional):
    assert read(bundle(item(pattern=f"[{URL} AND {more}]"))).listings[0]["conditional"] == conditional
