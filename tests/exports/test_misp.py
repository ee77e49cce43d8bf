import json
import uuid
from pathlib import Path

import pytest
from pymisp import MISPEvent

from ioclake.errors import UsageError
from ioclake.exports import Filters, misp
from tests.exports.samples import AWKWARD, FAMILY, HASHES, url_answer
from tests.lake import ago, indicator

URLS = [f"http://a.example/{number}" for number in range(5)]


def events(folder):
    """The feed as PyMISP loads it, having checked both indexes against PyMISP's own."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    loaded = []
    for name, entry in manifest.items():
        event = MISPEvent()
        event.load_file(folder / f"{name}.json")
        assert event.manifest == {name: entry}
        loaded.append(event)
    hashes = [f"{digest},{event.uuid}" for event in loaded for digest in event.attributes_hashes("md5")]
    assert (folder / "hashes.csv").read_text().splitlines() == hashes
    return loaded


def summary(exported):
    return {event.uuid: (event.timestamp, [a.value for a in event.attributes]) for event in events(exported.path)}


@pytest.fixture
def small_events(lake, monkeypatch):
    monkeypatch.setattr(misp, "EVENT_SIZE", 2)
    lake.load(ago(2), [indicator(url) for url in URLS])
    lake.publish()
    return lake


def test_pymisp_loads_the_feed(awkward, write):
    attributes = {a.value: a for event in events(write(awkward, "misp").path) for a in event.attributes}
    assert set(attributes) == {value.replace("bücher", "xn--bcher-kva") for value in AWKWARD}
    assert {a.type for a in attributes.values()} == {"md5", "sha1", "sha256", "sha512", "url", "domain", "ip-dst"}
    assert len({a.uuid for a in attributes.values()}) == len(AWKWARD)
    assert FAMILY in attributes[HASHES[2]].comment


def test_events_are_bounded(small_events, write):
    assert [values for _, values in summary(write(small_events, "misp")).values()] == [URLS[:2], URLS[2:4], URLS[4:]]


@pytest.mark.parametrize("to", ["out", "a new folder"])
def test_a_removal_raises_the_timestamp_of_its_event_alone(small_events, write, to):
    before = summary(write(small_events, "misp"))
    small_events.suppress(URLS[0], "ours")
    small_events.publish()
    after = summary(write(small_events, "misp", to=to))
    first, *others = before
    assert after[first][0] > before[first][0]
    assert after[first][1] == [URLS[1]]
    assert [after[name] for name in others] == [before[name] for name in others]


def test_the_timestamp_rises_on_a_change_that_has_no_time(small_events, write):
    small_events.answer("url", URLS[0], url_answer("malicious"))
    small_events.publish()
    filters = (Filters(), Filters(verdicts=["malicious"]), Filters())
    first, second, third = (events(write(small_events, "misp", chosen).path)[0].timestamp for chosen in filters)
    assert first < second < third


def test_the_timestamp_holds_while_the_content_does(small_events, write):
    small_events.suppress(URLS[0], "ours")
    small_events.publish()
    before = summary(write(small_events, "misp"))
    small_events.load(ago(1), [indicator(URLS[0])])
    small_events.answer("url", URLS[0], url_answer("malicious"))
    small_events.publish()
    assert summary(write(small_events, "misp")) == before


def test_stale_events_go_and_other_files_stay(small_events, write):
    folder = write(small_events, "misp").path
    theirs = {
        "notes.json": "{}",
        f"{uuid.UUID(int=1)}.json": json.dumps({"Event": {"Orgc": {"uuid": "theirs"}, "timestamp": "1"}}),
        f"{uuid.UUID(int=2)}.json": "not JSON",
        "copy.json": (folder / f"{events(folder)[0].uuid}.json").read_text(),
    }
    for name, text in theirs.items():
        (folder / name).write_text(text)
    write(small_events, "misp", Filters(kinds=["md5"]))
    assert {path.name: path.read_text() for path in folder.iterdir()} == theirs | {
        "manifest.json": "{}",
        "hashes.csv": "",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("manifest.json", '{"name": "a web app"}'),
        ("manifest.json", '{"x": {"Orgc": {"uuid": "theirs"}, "timestamp": 1}}'),
        ("hashes.csv", "name,md5\n"),
    ],
)
def test_somebody_elses_index_is_not_replaced(awkward, write, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=f"{name} is not from an ioclake export"):
        write(awkward, "misp", to=".")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


def test_every_event_in_the_manifest_is_there_at_every_step(small_events, write, monkeypatch):
    folder = write(small_events, "misp").path
    small_events.suppress(URLS[4], "ours")
    small_events.load(ago(1), [indicator("new.example")])
    small_events.publish()
    seen = []

    def watched(step):
        def watching(path, *arguments):
            step(path, *arguments)
            names = json.loads((folder / "manifest.json").read_bytes())
            seen.append(all(json.loads((folder / f"{name}.json").read_bytes())["Event"]["Attribute"] for name in names))

        return watching

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched(Path.replace))
        patch.setattr(Path, "unlink", watched(Path.unlink))
        write(small_events, "misp")
    assert seen == [True] * 4  # the new event, both indexes, and the stale event


def test_a_value_too_long_for_misp_is_counted(lake, write):
    lake.load(ago(1), [indicator("http://a.example/" + "x" * 70_000), indicator(URLS[0])])
    lake.publish()
    assert write(lake, "misp")[:2] == (1, {"unwritable": 1})
