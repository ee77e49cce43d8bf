"""Reads a package and gives its rows."""

import json
import tempfile
import zipfile
from datetime import date
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq

from ioclake.catalog.feeds import DAY_TABLES
from ioclake_pipelines.feeds.stix import read_package

DAY = date(2026, 3, 4)
MD5, SHA1, SHA256 = "a" * 32, "b" * 40, "c" * 64


def item(number=0, **fields):
    pattern = f"[url:value = 'http://a.example/{number}']"
    return {"type": "indicator", "id": f"indicator--{number}", "pattern": pattern} | fields


def bundle(*objects):
    return {"type": "bundle", "id": "bundle--1", "objects": list(objects)}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read(content):
    """`content` is bytes, text, or a value to write as JSON."""
    if not isinstance(content, bytes | str):
        content = json.dumps(content)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "package")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        reading = read_package(path, "url", DAY, Path(folder, "out"))
        assert set(Path(folder, "out").iterdir()) == set(reading.files.values())
        tables = {table.name: [] for table in DAY_TABLES}
        tables |= {name: pq.ParquetFile(file).read().to_pylist() for name, file in reading.files.items()}
    assert (reading.listings, reading.objects, reading.rejects) == tuple(map(len, tables.values()))[:3]
    return SimpleNamespace(**tables, reading=reading, values=sorted(row["value"] for row in tables["listings"]))
