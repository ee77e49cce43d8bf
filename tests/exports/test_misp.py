import json
import uuid
from datetime import timedelta
from pathlib import Path

import pytest
from pymisp import MISPEvent

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.errors import UsageError
from ioclake.exports import Filters
from tests.exports.samples import AWKWARD, FAMILY, HASHES, url_answer
from tests.lake import Lake, ago, indicator

URLS = [f"http://a.example/{number}" for number in range(5)]


def hashes_of(attribute):
    return [] if attribute.deleted else attribute.hash_values("md5")


def events(folder):
    """The feed as PyMISP loads it, having checked both indexes against PyMISP's own."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    loaded = []
    for name, entry in manifest.items():
        event = MISPEvent()
        event.load_file(folder / f"{name}.json")
        event.tags = [tag for tag in event.tags if not tag.get("deleted")]
        assert event.manifest == {name: entry}
        loaded.append(event)
    hashes = [f"{digest},{event.uuid}" for event in loaded for a in event.attributes for digest in hashes_of(a)]
    assert (folder / "hashes.csv").read_text().splitlines() == hashes
    return loaded


def summary(exported):
    return {
        event.uuid: (event.timestamp, [a.value for a in event.attributes if not a.deleted])
        for event in events(exported.path)
    }


@pytest.fixture
def small_events(lake):
    for age, urls in ((4, URLS[:2]), (3, URLS[2:4]), (2, URLS[4:])):
        lake.load(ago(age), [indicator(url) for url in urls])
    lake.publish_views()
    return lake


def test_pymisp_loads_the_feed(awkward, write):
    attributes = {a.value: a for event in events(write(awkward, "misp").path) for a in event.attributes}
    assert set(attributes) == {value.replace("bücher", "xn--bcher-kva") for value in AWKWARD}
    assert {a.type for a in attributes.values()} == {"md5", "sha1", "sha256", "sha512", "url", "domain", "ip-dst"}
    assert len({a.uuid for a in attributes.values()}) == len(AWKWARD)
    assert FAMILY in attributes[HASHES[2]].comment


def test_events_are_bounded(lake, write):
    urls = [f"http://a.example/{number:04}" for number in range(1001)]
    lake.load(ago(1), [indicator(url) for url in urls])
    lake.publish_views()
    assert [values for _, values in summary(write(lake, "misp")).values()] == [urls[:1000], urls[1000:]]


def test_a_value_that_the_folder_held_is_deleted_and_can_come_back(small_events, write):
    def attributes(**where):
        return {a.value: a for event in events(write(small_events, "misp", **where).path) for a in event.attributes}

    before = attributes()
    for url in (URLS[0], URLS[4]):
        small_events.suppress(url, "ours")
    for gone in (attributes(), attributes()):
        assert {url for url, a in gone.items() if a.deleted} == {url for url, a in gone.items() if not a.to_ids}
        assert {url: a.uuid for url, a in gone.items() if a.deleted} == {url: before[url].uuid for url in URLS[::4]}
        assert gone[URLS[4]].timestamp > before[URLS[4]].timestamp
    assert list(attributes(to="a new folder")) == URLS[1:4]
    assert small_events.call("suppress", URLS[4], "--undo").returncode == 0
    back = attributes()[URLS[4]]
    assert (back.uuid, back.deleted, back.to_ids) == (before[URLS[4]].uuid, False, True)
    assert back.timestamp > gone[URLS[4]].timestamp


def test_events_are_published_only_on_request(awkward, tmp_path):
    def published(*options, setting=False):
        lake = Lake(awkward.home, create=False).configure(misp_publish=setting)
        done = lake.call("export", "misp", "--out", "feed", *options)
        return {event.published for event in events(tmp_path / "feed")}, "may mail" in done.stderr

    assert published() == published("--no-publish", setting=True) == ({False}, False)
    assert published("--publish") == published(setting=True) == ({True}, True)


def test_only_what_changed_is_stamped_and_a_superseded_tag_is_sent_as_deleted(lake, write, monkeypatch):
    def exported(days=0):
        lake.publish_views()
        monkeypatch.setattr(calendar, "now", lambda: start + timedelta(days=days))
        folder = write(lake, "misp").path
        (name,) = json.loads((folder / "manifest.json").read_bytes())
        event = json.loads((folder / f"{name}.json").read_bytes())["Event"]
        return event, {attribute["value"]: attribute for attribute in event["Attribute"]}

    def tags(tagged):
        return {tag["name"]: tag.get("deleted", False) for tag in tagged["Tag"]}

    def version(url, year, level, label):
        marking = [TLP_1_IDS[level]]
        return indicator(url, modified=f"{year}-01-01T00:00:00Z", labels=[label], object_marking_refs=marking)

    start = calendar.now()
    lake.load(ago(3), [version(url, 2020, "green", "old") for url in URLS[:3]])
    _, first = exported()
    lake.load(ago(2), [version(URLS[0], 2021, "amber", "new"), version(URLS[1], 2021, "red", "secret")])
    event, second = exported(1)
    assert second[URLS[2]] == first[URLS[2]]
    assert second[URLS[0]]["timestamp"] == event["timestamp"] > first[URLS[0]]["timestamp"]
    old = {"tlp:green": True, 'ioclake:label="old"': True}
    assert tags(second[URLS[0]]) == {"tlp:amber": False, 'ioclake:label="new"': False, **old}
    assert tags(event) == {"tlp:amber": False, "tlp:green": True}
    # The value that turned RED is marked, and goes once its deletion has had a week to be fetched.
    assert (second[URLS[1]]["deleted"], tags(second[URLS[1]])) == (True, {"tlp:red": False, **old})
    assert exported(6) == (event, second)
    _, third = exported(9)
    assert list(third) == [URLS[0], URLS[2]]
    assert third[URLS[0]] == second[URLS[0]] | {"Tag": second[URLS[0]]["Tag"][:2]}


@pytest.mark.parametrize("to", ["out", "a new folder"])
def test_a_removal_raises_the_timestamp_of_its_event_alone(small_events, write, to):
    before = summary(write(small_events, "misp"))
    small_events.suppress(URLS[0], "ours")
    small_events.publish_views()
    after = summary(write(small_events, "misp", to=to))
    first, *others = before
    assert after[first][0] > before[first][0]
    assert after[first][1] == [URLS[1]]
    assert [after[name] for name in others] == [before[name] for name in others]


def test_the_timestamp_rises_on_a_change_that_has_no_time(small_events, write):
    small_events.answer("url", URLS[0], url_answer("malicious"))
    small_events.publish_views()
    filters = (Filters(), Filters(verdicts=["malicious"]), Filters())
    first, second, third = (events(write(small_events, "misp", chosen).path)[0].timestamp for chosen in filters)
    assert first < second < third


def test_the_timestamp_holds_while_the_content_does(small_events, write):
    small_events.suppress(URLS[0], "ours")
    small_events.publish_views()
    before = summary(write(small_events, "misp"))
    small_events.load(ago(1), [indicator(URLS[0])])
    small_events.answer("url", URLS[0], url_answer("malicious"))
    small_events.publish_views()
    assert summary(write(small_events, "misp")) == before


def test_emptied_events_go_after_a_year_and_other_files_stay(small_events, write, monkeypatch):
    folder = write(small_events, "misp").path
    theirs = {
        "notes.json": "{}",
        f"{uuid.UUID(int=1)}.json": json.dumps({"Event": {"Orgc": {"uuid": "theirs"}, "timestamp": "1"}}),
        f"{uuid.UUID(int=2)}.json": "not JSON",
        "copy.json": (folder / f"{events(folder)[0].uuid}.json").read_text(),
    }
    for name, text in theirs.items():
        (folder / name).write_text(text)
    emptied = summary(write(small_events, "misp", Filters(kinds=["md5"])))
    assert [values for _, values in emptied.values()] == [[], [], []]
    later = calendar.now() + timedelta(days=366)
    monkeypatch.setattr(calendar, "now", lambda: later)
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
    small_events.publish_views()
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
    assert seen == [True] * 4  # the new event, the emptied one, and both indexes


def test_a_value_that_misp_would_refuse_is_counted(lake, write):
    lake.load(ago(1), [indicator("http://a.example/" + "x" * 70_000), indicator("*.wild.example"), indicator(URLS[0])])
    lake.publish_views()
    assert write(lake, "misp")[:2] == (1, {"unwritable": 2})
