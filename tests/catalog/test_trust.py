"""Each feed's word stands alone."""

from datetime import datetime, timedelta

import pytest

from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.feeds import LISTINGS
from ioclake.storage.day_records import DayRecord
from ioclake.storage.logs import append
from ioclake_pipelines.feeds.packages import partition
from ioclake_pipelines.publish.indicators import publish_indicators
from tests.catalog.test_indicators import at
from tests.lake import Lake, ago, indicator

HASH = "a" * 64


def declare(lake, feed, **terms):
    usual = {"feed": feed, "way": "import", "tlp": "amber", "export": False, "rolling": False}
    append(lake.warehouse, FEED_LOG, [usual | terms])


def hold(lake, feed, age, rows):
    """Store a day's listings as a list reader would make them."""
    day = ago(age)
    rows = [{"feed": feed, "feed_date": day, "kind": "domain", "host": row["value"]} | row for row in rows]
    with lake.warehouse.store.scratch.folder() as folder:
        LISTINGS.write(rows, folder / "rows.parquet")
        key = lake.warehouse.put_table(LISTINGS.name, folder / "rows.parquet", partition(feed, day))
    record = DayRecord(feed=feed, day=day, files={LISTINGS.name: [key]})
    lake.warehouse.commit(record.key, record)


def moment(age):
    return datetime.fromisoformat(at(age))


def change(value, membership, age, **more):
    kind = {"kind": "sha256", "host": None} if value == HASH else {}
    return {"value": value, "membership": membership, "modified": moment(age), **kind, **more}


def publish(lake):
    publish_indicators(lake.warehouse, lake.settings)
    query = "SELECT value, struct_pack(*COLUMNS(*)) FROM _export_eligibility"
    return dict(lake.rows(query))


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("trust") / "lake")
    declare(lake, "partner")
    declare(lake, "shared", tlp="green", export=True, lifetime_days=5)
    declare(lake, "list", way="url", tlp="clear", export=True)
    declare(lake, "recent", way="url", tlp="clear", export=True, rolling=True)
    ours = [indicator(f"{name}.example", labels=["c2"]) for name in ("ended", "hidden", "named")]
    lake.load(
        ago(9), [*ours, indicator("lapsed.example", valid_until=at(8)), indicator("handed.example", valid_until=at(8))]
    )
    ending = {"stix_id": ours[0]["id"], "modified": moment(1), "revoked": True, "labels": ["benign"]}
    hold(
        lake,
        "partner",
        3,
        [
            {"value": "ended.example", **ending},
            {"value": "hidden.example", "tlp": "red", "family": "Secret", "labels": ["benign"]},
            {"value": "named.example", "family": "Moth", "labels": ["case-12"], "valid_until": moment(-900)},
            *({"value": f"{name}.example"} for name in ("lapsed", "alone", "public")),
        ],
    )
    hold(lake, "shared", 6, [{"value": "short.example"}])
    hold(lake, "shared", 2, [{"value": "handed.example", "family": "Tern"}, {"value": "public.example"}])
    hold(lake, "undeclared", 2, [{"value": "stray.example"}])
    for feed, values in {
        "list": ["held.example", "left.example", "back.example", HASH],
        "recent": ["r.example"],
    }.items():
        hold(lake, feed, 400, [change(value, "joined", 400, family="Old") for value in values])
    publish(lake)
    hold(lake, "list", 4, [change(value, "left", 4) for value in ("left.example", "back.example", HASH)])
    hold(lake, "recent", 4, [change("r.example", "left", 4)])
    publish(lake)
    hold(lake, "list", 2, [change("back.example", "joined", 2)])
    return publish(lake)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ended", {"reason": None, "revoked": False, "labels": ["c2"], "feeds": ["partner", "url"]}),
        ("hidden", {"reason": None, "tlp": None, "family": None, "labels": ["c2"], "shared_feeds": ["url"]}),
        ("named", {"family": "Moth", "shared_family": None, "labels": ["c2"], "expires_on": ago(9 - 180)}),
        ("lapsed", {"active": True, "reason": "feed", "tlp": "amber", "shared_feeds": []}),
        ("handed", {"reason": None, "tlp": "green", "shared_family": "Tern", "shared_feeds": ["shared"]}),
        ("alone", {"active": True, "reason": "feed", "tlp": "amber", "enrichment": "skipped"}),
        ("stray", {"active": True, "reason": "feed", "tlp": "amber"}),
        ("public", {"reason": None, "tlp": "green", "expires_on": ago(2 - 5)}),
        ("short", {"reason": "expired", "expires_on": ago(1)}),
        ("held", {"reason": None, "tlp": "clear"}),
        ("left", {"reason": "expired", "expires_on": ago(4), "family": "Old"}),
        ("back", {"reason": None, "first_seen": ago(400)}),
        ("r", {"reason": None, "expires_on": ago(4 - 180)}),
    ],
)
def test_a_value_is_described_by_the_most_trusted_feed_that_holds_it(rows, name, expected):
    assert {column: rows[f"{name}.example"][column] for column in expected} == expected


def test_a_hash_that_leaves_a_list_lives_out_its_lifetime(rows):
    assert [rows[HASH][column] for column in ("active", "family", "expires_on")] == [
        True,
        "Old",
        ago(4) + timedelta(365),
    ]


def test_new_terms_reach_what_a_feed_listed_before(lake):
    for age in (5, 4, 3):
        lake.load(ago(age), [indicator(f"day{age}.example")])
    declare(lake, "partner")
    hold(lake, "partner", 2, [{"value": "a.example"}])
    assert publish(lake)["a.example"]["reason"] == "feed"
    declare(lake, "partner", tlp="clear", export=True)
    assert [publish(lake)["a.example"][column] for column in ("reason", "tlp")] == [None, "clear"]
