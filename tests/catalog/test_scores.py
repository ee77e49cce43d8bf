"""feed_scores and feed_overlap, on one warehouse whose figures are worked out below."""

import pytest

from ioclake.brief.page import write_brief
from ioclake_pipelines.other_feeds.imports import import_file
from ioclake_pipelines.simulator import Simulator, zipped
from tests.days import load
from tests.lake import Lake, ago, bundle, comparison, indicator

MD5, SHA256 = "a" * 32, "b" * 64
SERVICE = {
    20: ["before.example", "paid.example", "gone.example"],  # before the other feeds were collected
    9: ["lead.example", "tie.example", "benign.example", "http://spelt.example/a"],
    8: ["false.example", "revoked.example"],
    # Day 7 is missing, so it adds to no lead.
    6: ["late.example", indicator("revoked.example", revoked=True, modified="2021-01-01T00:00:00Z")],
}
OTHERS = {
    "partner": {
        9: ["before.example", "tie.example", "free.example", "http://SPELT.example:80/a"],
        8: ["late.example", "revoked.example", MD5],
        5: ["lead.example", "imported.example"],
    },
    "report": {3: ["before.example", "lead.example"]},
}


def objects(values):
    return [indicator(value) if isinstance(value, str) else value for value in values]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    lake = Lake(folder / "lake")
    packages = {("url", ago(age)): values for age, values in SERVICE.items()}
    packages["hash", ago(8)] = [f"[{comparison(MD5)} OR {comparison(SHA256)}]"]
    with Simulator() as sim:
        for (feed, day), values in packages.items():
            sim.packages[feed, day] = zipped(feed, day, bundle(objects(values)))
            load(lake.configure(sim), day, feed)
    lake.load(ago(200), objects(["imported.example", "tie.example"]))
    for feed, days in OTHERS.items():
        for age, values in days.items():
            (folder / "list.txt").write_text("\n".join(values))
            import_file(lake.warehouse, lake.settings, folder / "list.txt", feed, ago(age))
    lake.answer("domain", "benign.example", {"response_code": 200, "data": {"verdict": "benign"}})
    lake.suppress("false.example", "ours")
    lake.publish()
    seen = ["paid.example", "paid.example", "tie.example", "free.example", "false.example", SHA256]
    (folder / "dns.log").write_text("".join(f"query {value}\n" for value in seen))
    assert "Error" not in lake.call("hunt", folder / "dns.log", "--record").stderr
    return lake


def test_each_feed_has_its_score(lake):
    assert lake.rows(
        "SELECT feed, listed, only_here, compared, first, median_lead_days, sighted, sighted_only_here FROM feed_scores"
    ) == [
        ("hash", 1, 0, 1, 0, 0, 1, 0),
        ("url", 10, 4, 5, 1, 0, 2, 1),
        ("partner", 9, 2, 6, 1, 0, 3, 1),
        ("report", 2, 0, 0, 0, None, 0, 0),
    ]
    shares = "SELECT first_share, revoked_share, benign_share, suppressed_share, with_verdict FROM feed_scores"
    assert lake.rows(f"{shares} WHERE feed = 'url'") == [(0.2, 0.1, 0.1, 0.1, 1)]
    assert lake.rows("SELECT revoked_share FROM feed_scores WHERE feed = 'partner'") == [(0,)]


def test_each_pair_has_its_overlap(lake):
    assert lake.rows("FROM feed_overlap") == [
        ("hash", "url", 0, 0, 0, 0, 0, 0, None),
        ("hash", "partner", 1, 1, 1 / 9, 1, 0, 0, 0),
        ("hash", "report", 0, 0, 0, 0, 0, 0, None),
        ("url", "partner", 6, 0.6, 6 / 9, 5, 1, 1, 0),
        ("url", "report", 2, 0.2, 1, 0, 0, 0, None),
        ("partner", "report", 2, 2 / 9, 1, 0, 0, 0, None),
    ]


def test_a_lead_counts_only_the_days_on_which_both_were_collected(lake):
    leads = """
        WITH credited AS (FROM _feed_values)
        SELECT subject, lead_days FROM _feed_leads('credited')
        WHERE feed = 'url' AND other_feed = 'partner' AND lead_days IS DISTINCT FROM 0 ORDER BY subject
    """
    assert lake.rows(leads) == [("before.example", None), ("late.example", -1), ("lead.example", 3)]


def test_the_brief_shows_them_once_there_is_a_second_source(lake, tmp_path):
    alone = Lake(tmp_path / "alone")
    for one, shown in ((lake, True), (alone, False)):
        write_brief(one.warehouse, one.settings, tmp_path / "brief.html")
        page = (tmp_path / "brief.html").read_text()
        assert ("What each feed is worth" in page, "url and partner" in page) == (shown, shown)
