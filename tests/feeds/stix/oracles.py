"""What must hold for any input. The property tests and the fuzzer both call these."""

import json

from ioclake_pipelines.feeds.stix import PackageError
from ioclake_pipelines.feeds.stix.conformance import grammar_comparisons, grammar_values
from ioclake_pipelines.feeds.stix.containers import Document
from ioclake_pipelines.feeds.stix.patterns import read_pattern
from ioclake_pipelines.feeds.stix.shapes import Listings
from ioclake_pipelines.feeds.stix.syntax import PatternError, parse


def check_against_grammar(pattern):
    try:
        parse(pattern)
    except PatternError as error:
        assert "limit" in str(error) or grammar_comparisons(pattern) is None
        assert all(listing.repaired for listing in read_pattern(pattern).listings)
        return
    expected = grammar_values(pattern)
    if expected is None:
        assert "START" in pattern  # with 2.0's plain strings
    else:
        assert {listing[:2] for listing in read_pattern(pattern).listings} == expected


def check_fast_path(patterns):
    listings = Listings()
    left = listings.add_regular(enumerate(patterns))
    rows = list(zip(listings.owners, zip(*listings.columns, strict=True), strict=True))
    for number, pattern in enumerate(patterns):
        fast = [row for owner, row in rows if owner == number]
        assert not fast if number in left else (fast, []) == read_pattern(pattern)


def read_in_chunks(text, size):
    """The objects and the rejects' reasons, or None where the text is refused."""
    try:
        batches = list(Document((text[at : at + size] for at in range(0, len(text), size)), size))
    except PackageError:
        return None
    objects = [json.loads(bytes(each), parse_int=float) for batch in batches for each in batch.texts]
    return objects, [reason for batch in batches for _, reason, _ in batch.rejects]


def check_against_json(inside, size):
    text = f'{{"type": "bundle", "objects": [{inside}]}}'
    found = read_in_chunks(text, size)
    assert found == read_in_chunks(text, 1 << 20)
    try:
        expected = json.loads(text, strict=False, parse_int=float)["objects"]
    except (json.JSONDecodeError, RecursionError) as error:
        # Several values one after another, and a byte order mark between values, are allowed.
        assert found is None or "Extra data" in str(error) or "\ufeff" in text
        return
    flat = all(isinstance(each, dict) for each in expected) and "objects" not in inside and "bundle" not in inside
    if flat and found is None:
        assert inside.count("[") + inside.count("{") > 500
    elif flat and not found[1]:
        assert found[0] == expected
