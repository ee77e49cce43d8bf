import json

from hypothesis import given, settings
from hypothesis import strategies as st

from ioclake_pipelines.feeds.stix.times import microseconds, timestamps
from tests.feeds.stix.oracles import check_against_grammar, check_against_json, check_fast_path, read_in_chunks
from tests.feeds.stix.reading import MD5, SHA1, SHA256

PATHS = [
    "url:value",
    "domain-name:value",
    "ipv4-addr:value",
    "file:hashes.MD5",
    "file:hashes.'SHA-1'",
    "file:hashes.'SHA-256'",
    "file:'hashes'.sha256",
    "file:hashes.SSDEEP",
    "file:name",
    "network-traffic:dst_ref.value",
    "network-traffic:dst_ref.type",
    "hostname:value",
    "domain-name:resolves_to_refs[*].value",
    "process:image_ref.hashes.'SHA-256'",
    "x:y[*].z[0]",
    "url:AND",
    "url:'value'",
]
STRINGS = [MD5, "D" * 32, SHA1, SHA256, "A.example", "a.example", "192.0.2.1/32", "hxxp://a[.]example/", "", "1"]
STRINGS += ["http://a.example/] OR [x=", "it\\'s\\\\", "/* é", "a.example:80", "http://a.example/\r\n"]
OTHERS = ["1", "20", "01", "-.5", "true", "h'ab'", "b'YQ=='", "t'2020-01-01T00:00:00Z'", "t'2020'"]
QUALIFIERS = [" WITHIN 5 SECONDS", " REPEATS 2 TIMES", " START t'2020-01-01T00:00:00Z' STOP t'2021-01-01T00:00:00.1Z'"]
NOISE = [*"[]()'\\ ,.:=-1\n\xa0", "/*'*/", "//", " NOT ", "AND", " OR ", " EXISTS ", "FOLLOWEDBY"]
URL_PIECES = ["/", "/", "a", "B", ".", "..", "?", "=", "#", "%41", ":80", ":443", ":8080", ":08", "[.]", "é", "_", "~"]


def template(rng, depth, inside=False):
    """A pattern with `{}` for each string."""
    if depth and rng.random() < 0.6:
        word = rng.choice([" AND ", " OR "] if inside else [" AND ", " OR ", "FOLLOWEDBY"])
        text = word.join(template(rng, depth - 1, inside) for _ in range(rng.randint(1, 3)))
        return rng.choice([text, f"({text})"])
    if not inside:
        return f"[{template(rng, 2, inside=True)}]" + rng.choice(["", "", "", *QUALIFIERS])
    tests = [" = '{}'"] * 6 + ["=='{}'", " != '{}'", " NOT = '{}'", " IN ('{}','{}')", " NOT IN ('{}')", " IN ()"]
    return rng.choice(PATHS) + rng.choice([*tests, " LIKE '{}'", " >= 1", " = " + rng.choice(OTHERS)])


def patterns(rng, count):
    shape = template(rng, rng.randint(0, 1))
    if rng.random() < 0.4:
        at = rng.randrange(len(shape) + 1)
        shape = shape.replace("{}", "$")
        shape = (shape[:at] + rng.choice(NOISE) + shape[at + rng.randint(0, 1) :]).replace("$", "{}")
    return [shape.format(*rng.choices(STRINGS, k=shape.count("{}"))) for _ in range(count)]


seeded = st.randoms(use_true_random=True)


@settings(max_examples=400)
@given(seeded)
def test_the_parser_equals_the_oasis_grammar(rng):
    check_against_grammar(*patterns(rng, 1))


@settings(max_examples=300)
@given(seeded)
def test_the_fast_path_equals_the_parser(rng):
    check_fast_path(patterns(rng, 12) + patterns(rng, 4))


@given(seeded)
def test_the_fast_path_gives_urls_their_usual_form(rng):
    hosts = ["a.example", "a-.b.example", "A.example", "192.0.2.1", "192.0.2.01", "192.0.2.256", "0x7f.a", "1.0x"]
    heads = [rng.choice(["http://", "https://"]) + rng.choice(hosts) + rng.choice(["", "/"]) for _ in range(60)]
    check_fast_path([f"[url:value = '{h}{''.join(rng.choices(URL_PIECES, k=rng.randrange(5)))}']" for h in heads])


words = st.sampled_from(["},{", '},{"type"', "]", '"', "\\", "é\U0001f600", "\n", "a"])
values = st.recursive(
    words | st.none() | st.integers() | st.floats(-1e30, 1e30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("type") | words, inner, max_size=2),
    max_leaves=6,
)
objects = st.lists(st.fixed_dictionaries({"type": st.just("indicator"), "name": values, "x": values}), max_size=8)
layouts = st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":"), "ensure_ascii": False}, {"sort_keys": True}])
sizes = st.integers(1, 600)


@given(objects, layouts, sizes)
def test_any_chunk_size_equals_json_loads(items, layout, size):
    lines = "\n".join(json.dumps(each, **layout) for each in items) or "[]"
    nested = {"objects": [{"objects": items, "type": "bundle"}], "more": False}
    for text in (json.dumps(items, **layout), json.dumps(nested, **layout), lines):
        assert read_in_chunks(text, size) == (items, [])


@given(objects, sizes, seeded)
def test_damaged_json_is_refused_where_json_loads_refuses_it(items, size, rng):
    inside = json.dumps(items)[1:-1]
    at = rng.randrange(len(inside) + 1)
    check_against_json(inside[:at] + rng.choice(["", *'{}[],"\\1']) + inside[at + 1 :], size)


@given(
    st.datetimes(),
    st.text("0189", max_size=10),
    st.sampled_from(["Z", "z", "", "+08:00", "-0530", "-23:59", "+01", "+24:00"]),
)
def test_arrow_reads_times_as_python_does(moment, fraction, zone):
    text = moment.isoformat(timespec="seconds") + (fraction and f".{fraction}") + zone
    assert timestamps([text, None]).cast("int64").to_pylist() == [microseconds(text), None]
