"""After any sequence of changes, the patched open tables hold what their views do."""

import random
from contextlib import ExitStack
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake_pipelines.publish.eras import changes
from tests import clock
from tests.lake import ago, comparison, indicator
from tests.publish.checks import assert_open_tables_are_right

FILES = [{"md5": letter * 32, "sha1": letter * 40, "sha256": letter * 64} for letter in "abc"]
DOMAINS = ["a.bad.example", "b.bad.example", "bad.example"]
VALUES = [
    *DOMAINS,
    "45.9.148.7",
    "45.9.148.8",
    "http://a.bad.example/x",
    "http://45.9.148.7/y",
    "http://bücher.example/",
]


def some_indicator(rng):
    moment = (calendar.now() + timedelta(days=rng.randint(1, 9), hours=7)).isoformat()
    hashes = rng.sample(list(rng.choice(FILES).values()), rng.randint(1, 2))
    pattern = rng.choice(
        [*VALUES, "[ipv4-addr:value = '45.9.148.0/24']", *[f"[{' OR '.join(map(comparison, hashes))}]"] * 3]
    )
    unusual = [
        {"valid_from": moment},
        {"valid_until": moment},
        {"revoked": True, "modified": calendar.now().isoformat()},
        {"object_marking_refs": [TLP_1_IDS["red"]]},
    ]
    return indicator(pattern, **rng.choice([*unusual, *[{}] * 6]))


@pytest.mark.system
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_changes(lake, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(changes, "_ERA_ROWS", 4)

    def load():
        lake.load(ago(rng.choice([1, 2, 20, 27, 28])), [some_indicator(rng) for _ in range(rng.randint(1, 6))])

    def suppress():
        value = rng.choice([*VALUES, "*.bad.example", "45.9.0.0/16", *rng.choice(FILES).values()])
        assert lake.call("suppress", value, "--reason", "ours", "--until", ago(-rng.randint(0, 3))).returncode == 0

    def answer():
        file = rng.choice(FILES)
        lake.answer("file", rng.choice(list(file.values())), {"summary": file})
        lake.answer("domain", rng.choice(DOMAINS), {"data": {"threat_types": rng.choice([[], ["C2"]])}})

    with ExitStack() as later:
        for change in [load, *rng.choices([load, load, suppress, answer, None], k=20)]:
            if change:
                change()
            else:
                later.enter_context(clock.moved(rng.choice([1, 2, 5])))
            lake.publish()
            assert_open_tables_are_right(lake, ["indicators", "withheld"])
