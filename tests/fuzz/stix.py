"""Coverage-guided fuzzing of the STIX reader, outside CI. It needs atheris.

python -m tests.fuzz.stix patterns|json -max_total_time=60 -timeout=10
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ioclake_pipelines", "ioclake"]):
    from ioclake_pipelines.feeds.stix.containers import Document
    from ioclake_pipelines.feeds.stix.rows import BatchRows
    from tests.feeds.stix import oracles

PATTERNS = [
    f"[file:hashes.'MD5' = '{'a' * 32}' OR file:hashes.SHA1 IN ('{'b' * 40}', 1.5, true) AND file:size >= 12]",
    r"([url:value = 'http://a.example/\'\\'] FOLLOWEDBY [NOT EXISTS x:y[*].z]) WITHIN 5 SECONDS /* c */",
    "[ipv4-addr:value NOT LIKE '1' OR x:y = h'ab'] START t'2020-01-01T00:00:00Z' STOP t'2021-01-01T00:00:00Z'",
    "[url:value = 'http://192.0.2.1:81/a?b'] REPEATS 2 TIMES AND [domain-name:value == 'a.example' OR x:y = b'YQ==']",
]
OBJECTS = [
    {"type": "indicator", "id": "a", "pattern": "[url:value = 'é']", "labels": ["a"], "confidence": 1.0},
    {"type": "indicator", "modified": "2020-01-01T00:00:00.1+01:00", "x": [{"type": None}, {"type": True}]},
    {"type": "observed-data", "objects": {"0": {"type": "file", "hashes": {"MD5": "a"}}}},
]


def fuzz_pattern(data):
    pattern = data.decode(errors="replace")
    oracles.check_against_grammar(pattern)
    oracles.check_fast_path([pattern])


def fuzz_json(data):
    inside = data[1:].decode(errors="surrogateescape")
    oracles.check_against_json(inside, 1 + 2 * sum(data[:1]))
    text = f'{{"type": "bundle", "objects": [{inside}]}}'
    if oracles.read_in_chunks(text, 1 << 20):
        for rows in map(BatchRows, Document([text])):
            rows.objects["object"].validate(full=True)
            rows.of_indicators()
            rows.of_bare_objects()


if __name__ == "__main__":
    json_seeds = ["x" + json.dumps(OBJECTS[:count])[1:-1] for count in (1, 2, 3)]
    target, seeds = {"patterns": (fuzz_pattern, PATTERNS), "json": (fuzz_json, json_seeds)}[sys.argv[1]]
    corpus = tempfile.mkdtemp(prefix="ioclake-fuzz-")
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_text(seed, encoding="utf-8")
    atheris.Setup([sys.argv[0], corpus, f"-artifact_prefix={corpus}/", "-max_len=500", *sys.argv[2:]], target)
    atheris.Fuzz()
