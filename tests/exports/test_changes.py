"""`--state`: a consumer that applies only the changes holds the full export."""

import random
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake.curation.suppressions import suppress_value, undo_value
from ioclake.errors import IoclakeError, UsageError
from ioclake.exports import Filters, state
from tests.catalog.test_knowledge import naming
from tests.exports.consumers import Csv, Misp, Stix, Zeek, csv_rows
from tests.lake import ago, indicator

CONSUMERS = {"csv": Csv, "zeek": Zeek, "stix": Stix, "misp": Misp}
VALUES = [
    *("a.example", "b.a.example", "203.0.113.7", "a" * 32, "b" * 64),
    # Zeek has one item for the first three.
    *("http://a.example/x", "https://a.example/x", "http://a.example/X", "http://203.0.113.7:81/y"),
]
RULES = ["a.example", "*.a.example", "203.0.113.0/24", "a" * 32, "http://a.example/X"]


class History:
    """Things that happen to a warehouse, at random."""

    def __init__(self, lake, seed):
        self.lake, self.random, self.suppressed, self.versions = lake, random.Random(seed), set(), 0

    def _load(self, age, **fields):
        self.versions += 1
        objects = []
        for value in self.random.sample(VALUES, 3 if fields else 5):
            modified = f"2020-01-01T00:00:{self.versions:02}.000Z"
            listed = indicator(value, modified=modified, confidence=self.random.choice([10, 90]), **fields)
            objects += naming(self.random.choice(["Heron", "Stork"]), listed)
        self.lake.load(ago(age), objects)

    def load(self):
        self._load(self.random.randint(1, 3))

    def heal(self):
        self._load(self.random.randint(10, 40))

    def revoke(self):
        self._load(self.random.randint(1, 5), revoked=True)

    def expire(self):
        days = self.random.choice([1, 8, 60])
        self.lake.configure(**{f"lifetime_{self.random.choice(['url', 'domain', 'hash'])}_days": days})

    def suppress(self):
        self.suppressed.add(rule := self.random.choice(RULES))
        suppress_value(self.lake.warehouse, self.lake.settings, rule, "ours", with_urls=False)

    def undo(self):
        if self.suppressed:
            self.suppressed.remove(rule := self.random.choice(sorted(self.suppressed)))
            undo_value(self.lake.warehouse, self.lake.settings, rule)


@pytest.mark.system
def test_the_changes_add_up_to_the_full_export(lake, write):
    history, consumers, actions = History(lake, 3), {format: new() for format, new in CONSUMERS.items()}, set()
    steps = [history.load, history.heal, history.revoke, history.expire, history.suppress] * 2
    history.random.shuffle(steps)
    for number, some in enumerate(
        [[history.load, history.suppress], steps[:4], steps[4:7], [*steps[7:], history.undo]]
    ):
        for step in some:
            step()
        lake.publish_views()
        for format, consumer in consumers.items():
            # A folder of its own each time, so that only the state can say what MISP has to delete.
            changed = write(lake, format, to=f"{format}-changes-{number}", state=f"{format}.state")
            actions |= {(format, action) for action, count in changed.changes.items() if count}
            consumer.read(changed.path)
            if number:
                assert (
                    consumer.holds() == type(consumer)().read(write(lake, format, to=f"{format}-{number}").path).holds()
                )
    assert len(actions) == 3 * len(CONSUMERS)


@pytest.fixture
def two(lake):
    lake.load(ago(3), [indicator("a.example"), indicator("b.example")])
    lake.publish_views()
    return lake


def changes(write, lake, *filters, to="out"):
    rows = csv_rows(write(lake, "csv", *filters, to=to, state="state").path)
    return [(row["value"], row["action"], row["reason"]) for row in rows]


def test_csv_says_what_changed_and_why(two, write, tmp_path):
    done = two.call("export", "csv", "--out", "out", "--state", "state")
    assert "2 to add, 0 to update, 0 to remove" in done.stderr
    assert list(csv_rows(tmp_path / "out")[0])[-3:] == ["tlp", "action", "reason"]
    assert changes(write, two) == []
    two.suppress("a.example", "ours")
    two.load(ago(2), [indicator(f"{name}.example") for name in "bcd"])
    two.publish_views()
    assert changes(write, two) == [
        ("a.example", "remove", "suppressed"),
        ("b.example", "update", ""),
        ("c.example", "add", ""),
        ("d.example", "add", ""),
    ]
    two.load(ago(2), [indicator("b.example"), indicator("c.example")])
    two.publish_views()
    assert changes(write, two, Filters(where="value <> 'c.example'")) == [
        ("c.example", "remove", "filtered"),
        ("d.example", "remove", "unlisted"),
    ]


def test_zeek_keeps_an_item_while_any_spelling_of_it_is_exported(lake, write):
    lake.load(ago(1), [indicator("http://a.example/x"), indicator("http://a.example/X")])
    lake.publish_views()
    zeek = Zeek().read(write(lake, "zeek", state="state").path)
    lake.suppress("http://a.example/x", "ours")
    assert list(zeek.read(write(lake, "zeek", state="state").path).holds()) == [("a.example/x", "Intel::URL")]
    lake.suppress("http://a.example/X", "ours")
    assert zeek.read(write(lake, "zeek", state="state").path).holds() == {}


def test_the_state_stays_when_the_output_fails(two, write, tmp_path):
    changes(write, two)
    before = (tmp_path / "state").read_bytes()
    two.suppress("a.example", "ours")
    with pytest.raises(IoclakeError, match="cannot be written"):
        changes(write, two, to="out/below a file")
    assert (tmp_path / "state").read_bytes() == before
    assert changes(write, two) == [("a.example", "remove", "suppressed")]


def test_changes_that_may_have_been_delivered_are_settled_either_way(two, write, monkeypatch, tmp_path):
    changes(write, two)
    two.load(ago(2), [indicator("c.example")])
    two.suppress("a.example", "ours")
    two.publish_views()
    move = state.move

    def die_before_the_state_advances(source, target):
        if target.name == "state":
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(state, "move", die_before_the_state_advances)
        changes(write, two)
    assert [row["action"] for row in csv_rows(tmp_path / "out")] == ["remove", "add"]
    two.suppress("c.example", "ours")
    undo_value(two.warehouse, two.settings, "a.example")
    assert changes(write, two) == [("a.example", "update", ""), ("c.example", "remove", "suppressed")]
    assert changes(write, two) == []


def test_versions_rise_when_the_clock_is_set_back(two, write, monkeypatch):
    stix, ahead = Stix(), calendar.now() + timedelta(days=3)
    stix.read(write(two, "stix", state="state").path)
    two.suppress("a.example", "ours")
    with monkeypatch.context() as patch:
        patch.setattr(calendar, "now", lambda: ahead)
        stix.read(write(two, "stix", state="state").path)
    write(two, "stix", state="state")
    undo_value(two.warehouse, two.settings, "a.example")
    assert len(stix.read(write(two, "stix", state="state").path).holds()) == 2


def test_a_file_that_is_not_this_formats_state_is_left_alone(two, write, tmp_path):
    write(two, "zeek", state="zeek state")
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "cut").write_bytes((tmp_path / "zeek state").read_bytes()[:-9])
    for name, message in {"zeek state": "of a zeek export", "notes": "not the state", "cut": "or is damaged"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(UsageError, match=message):
            write(two, "csv", to="refused", state=name)
        assert (tmp_path / name).read_bytes() == before
    assert not (tmp_path / "refused").exists()


def test_nothing_is_written_to_the_warehouse(two, write):
    def files():
        return {path: path.stat().st_mtime_ns for path in two.home.rglob("*")}

    before = files()
    assert two.call("export", "csv", "--out", "out", "--state", "state", "--related", "--where", "true").returncode == 0
    assert files() == before
