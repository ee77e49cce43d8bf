"""Seeded packages of about 500 bytes an indicator, and how fast stix2 reads them."""

import io
import json
import random
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

PatternMaker = Callable[[random.Random], str]


def usual_pattern(rng: random.Random) -> str:
    """30% one SHA-256, 30% three hashes, 39.5% URLs, 0.5% complex patterns."""
    draw = rng.random()
    if draw < 0.3:
        return f"[{_sha256(rng)}]"
    if draw < 0.6:
        md5, sha1 = rng.randbytes(16).hex(), rng.randbytes(20).hex()
        return f"[file:hashes.MD5 = '{md5}' OR file:hashes.'SHA-1' = '{sha1}' OR {_sha256(rng)}]"
    if draw < 0.995:
        return f"[url:value = '{_url(rng)}']"
    return (
        f"([{_sha256(rng)} AND file:name MATCHES '^a\\\\d{{{rng.randrange(9)}}}'] FOLLOWEDBY "
        f"[url:value = '{_url(rng)}\\'s' OR url:value != '{_url(rng)}']) WITHIN {rng.randrange(1, 600)} SECONDS"
    )


def unusual_pattern(rng: random.Random) -> str:
    """Equal shares of parentheses, AND with a name, AND with a size, and IN."""
    match rng.randrange(4):
        case 0:
            return f"([(url:value = '{_url(rng)}')])"
        case 1:
            return f"[{_sha256(rng)} AND file:name = '{rng.randbytes(4).hex()}.exe']"
        case 2:
            return f"[{_sha256(rng)} AND file:size = {rng.randrange(1, 10**7)}]"
    # Not hashes: stix2 refuses those in a set, though the standard allows them.
    return f"[url:value IN ('{_url(rng)}', '{_url(rng)}')]"


def indicator_texts(indicators: int, seed: int = 0, pattern: PatternMaker = usual_pattern) -> Iterator[str]:
    rng = random.Random(seed)
    for _ in range(indicators):
        moment = f"2026-01-01T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
        moment += f".{rng.randrange(1000):03}Z"
        yield json.dumps(
            {
                "type": "indicator",
                "spec_version": "2.1",
                "id": f"indicator--{uuid.UUID(int=rng.getrandbits(128), version=4)}",
                "created": moment,
                "modified": moment,
                "name": f"Family{rng.randrange(300)} activity",
                "indicator_types": ["malicious-activity"],
                "pattern": pattern(rng),
                "pattern_type": "stix",
                "valid_from": moment,
                "labels": [rng.choice(("trojan", "phishing", "ransomware", "stealer"))],
                "confidence": rng.randrange(101),
            }
        )


def write_package(path: Path, indicators: int, seed: int = 0, pattern: PatternMaker = usual_pattern) -> None:
    """A ZIP of one bundle. Its member names no feed or day, so it loads as any."""
    with zipfile.ZipFile(path, "w") as archive:
        entry = zipfile.ZipInfo("bundle.json")
        entry.compress_type = zipfile.ZIP_DEFLATED
        with io.TextIOWrapper(archive.open(entry, "w", force_zip64=True), "utf-8") as member:
            member.write(f'{{"type": "bundle", "id": "bundle--{uuid.UUID(int=seed, version=4)}", "objects": [')
            for number, text in enumerate(indicator_texts(indicators, seed, pattern)):
                member.write(", " + text if number else text)
            member.write("]}")


def write_table(path: Path, values: int, seed: int = 0) -> None:
    """A CSV of 60% SHA-256 and 40% URLs, each with its first day, family and tag."""
    rng = random.Random(seed)
    with path.open("w", encoding="utf-8") as file:
        file.write("first_seen,indicator,malware,tags\n")
        for _ in range(values):
            value = rng.randbytes(32).hex() if rng.random() < 0.6 else _url(rng)
            moment = f"2026-01-01 {rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
            file.write(f"{moment},{value},Family{rng.randrange(300)},{rng.choice(('trojan', 'phishing'))}\n")


def stix2_baseline(indicators: int = 10_000, seed: int = 0, pattern: PatternMaker = usual_pattern) -> float:
    """Indicators a CPU second for `stix2.parse` on each object, the pattern inspector, and pyarrow."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    import stix2
    from stix2patterns.v21.pattern import Pattern

    def read(texts: list[str]) -> None:
        rows = []
        for text in texts:
            item = stix2.parse(text, allow_custom=True)
            shared = {name: item.get(name) for name in ("id", "name", "labels", "confidence", "valid_from")}
            for object_type, comparisons in Pattern(item.pattern).inspect().comparisons.items():
                rows += [
                    {"kind": f"{object_type}:{path[-1]}", "value": value.strip("'"), **shared}
                    for path, operator, value in comparisons
                    if operator in ("=", "IN")
                ]
        pq.write_table(pa.Table.from_pylist(rows), pa.BufferOutputStream(), compression="zstd")

    texts = list(indicator_texts(indicators, seed, pattern))
    read(texts[:200])  # The parser learns as it goes, and a long run would not pay for that.
    started = time.process_time()
    read(texts)
    return indicators / (time.process_time() - started)


def _sha256(rng: random.Random) -> str:
    return f"file:hashes.'SHA-256' = '{rng.randbytes(32).hex()}'"


def _url(rng: random.Random) -> str:
    query = f"?id={rng.randrange(10**6)}" if rng.random() < 0.3 else ""
    host = f"{rng.randbytes(5).hex()}.example.com" if rng.random() < 0.9 else f"198.51.100.{rng.randrange(256)}:8080"
    return f"{rng.choice(('http', 'https'))}://{host}/{rng.randbytes(4).hex()}/{rng.randbytes(3).hex()}.php{query}"
