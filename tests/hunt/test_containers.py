import gzip
import io
import json
import random
import zipfile

import duckdb
import openpyxl
import pyarrow as pa
import pytest

from ioclake.files import containers, streams
from tests.hunt.listed import INTERNATIONAL, URL

LOG = (
    f"time,client,url\n2023-11-14T22:13:20Z,10.0.0.1,http://ok.example/\n2023-11-14T22:13:20Z,10.0.0.2,{URL}\n".encode()
)


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def parquet(tmp_path):
    duckdb.execute(
        "COPY (SELECT TIMESTAMPTZ '2023-11-14 23:13:20+01' AS ts, {'ip': '10.0.0.2'} AS source, "
        "{'domain': if(i = 9000, 'evil.example', 'ok.example'), 'path': '/gate.php', 'query': 'id=7'} AS url "
        f"FROM range(1, 10000) t(i)) TO '{tmp_path}/a.parquet'"
    )
    return (tmp_path / "a.parquet").read_bytes()


def test_parquet_zstd_and_the_members_of_an_archive_are_read(hunt, parquet):
    book = openpyxl.Workbook()
    for line in LOG.decode().splitlines():
        book.active.append(line.split(","))
    book.save(workbook := io.BytesIO())
    members = {"day/": b"", "day/a.csv": LOG, "b.gz": gzip.compress(LOG), "c.xlsx": workbook.getvalue()}
    members |= {"d.zip": zipped({"e": parquet}), "__MACOSX/._a.csv": b"\0\5\x16\7"}
    result = hunt(parquet, zstd(LOG[:40]) + zstd(LOG[40:]), zipped(members))
    assert result.only("file", "line") == [
        *[("log0", 9000), ("log1", 3), ("log2[day/a.csv]", 3), ("log2[b.gz]", 3), ("log2[c.xlsx]", 3)],
        ("log2[d.zip][e]", 9000),
    ]
    assert set(result.only("value", "time", "client")) == {(URL, "2023-11-14T22:13:20+00:00", "10.0.0.2")}
    assert "Error" not in result.summary


def test_damage_and_limits_are_named_and_hide_no_other_member(hunt, parquet, monkeypatch):
    monkeypatch.setattr(containers, "_SMALL", 1 << 20)
    monkeypatch.setattr(containers, "MAX_MEMBERS", 3)
    noise = "\n".join(str(random.Random(seed).random()) for seed in range(30_000)).encode()
    two = zipped({"a": noise[:9000], "b": LOG})
    locked = bytearray(two)
    locked[locked.index(b"PK\1\2") + 8] |= 1
    causes = {
        "log0 is a Parquet file that cannot be read": parquet[:-20],
        "log1 is a damaged zstd file": zstd(LOG + noise)[:-20],
        "log2 is a ZIP archive or a workbook that is damaged": two[:-30],
        "log3[a] cannot be read": two[:100] + bytes(50) + two[150:],
        "log4[a] cannot be unpacked (it has a password)": bytes(locked),
        "log5 unpacks to over 500 times": zipped({"a": b"\n" * (5 << 20)}),
        "log6 has over 3 members": zipped(dict.fromkeys("abcd", LOG)),
        "log7[a][b] is an archive inside 2 others": zipped({"a": zipped({"b": two})}),
        "log8 is a ZIP archive with no file": zipped({}),
    }
    result = hunt(*causes.values())
    errors = [line for line in result.summary.splitlines() if line.startswith("Error: ")]
    assert [error[7:][: len(cause)] for cause, error in zip(causes, errors, strict=True)] == list(causes)
    assert result.only("file") == [("log1",), ("log3[b]",), ("log4[b]",)]


def test_an_encoding_that_is_not_utf_8_is_named_wherever_it_first_shows(hunt, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 99_999)
    text = "an ordinary line\n" * 70_000 + f"{INTERNATIONAL}\n" * 3
    result = hunt(text, text.encode("cp1252"), text[-3000:].encode("utf-16"))
    assert result.only("value") == [(INTERNATIONAL,)] * 9
    named = [line.partition("Read as ")[2].partition(";")[0] for line in result.summary.splitlines()[:3]]
    assert named == ["", "cp1252", "utf-16"]


def test_a_given_encoding_replaces_stray_bytes(hunted_lake, tmp_path):
    (tmp_path / "mixed.csv").write_bytes(f"client,url,note\n10.0.0.2,{INTERNATIONAL},caf".encode() + b"\xe9\n")
    assert "Read as cp1252" in hunted_lake.call("hunt", "mixed.csv").stderr
    done = hunted_lake.call("hunt", "mixed.csv", "--encoding", "utf-8", "--format", "json")
    assert [(hit["value"], hit["client"]) for hit in json.loads(done.stdout)] == [(INTERNATIONAL, "10.0.0.2")]
    assert "1 stray byte replaced" in done.stderr


def test_a_folder_or_a_glob_gives_each_log_once(hunted_lake, tmp_path):
    for name in ("logs/a.log", "logs/old/b[1].log", "logs/.hidden/c.log", "logs/.d.log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(URL)
    (tmp_path / "logs/warehouse").symlink_to(hunted_lake.home)
    (tmp_path / "empty").mkdir()
    for names in (["logs"], ["logs/**/*.log", "./logs/a.log", "logs/old/b[1].log"], ["logs/*.log", "logs/old"]):
        hits = json.loads(hunted_lake.call("hunt", *names, "--format", "json").stdout)
        assert [hit["file"] for hit in hits] == ["logs/a.log", "logs/old/b[1].log"]
    for name, error in {"empty": "The folder empty holds no file.", "*.gz": "No file matches *.gz."}.items():
        done = hunted_lake.call("hunt", "logs", name)
        assert (done.returncode, done.stderr) == (2, f"Error: {error}\n")
