import shutil
import subprocess

from tests.lake import COMMAND, Lake


def test_the_brief_shows_a_visit_from_before_its_indicator_was_listed(demo_home):
    lake = Lake(demo_home, create=False)
    sighted = lake.rows("SELECT event_time::DATE < first_seen, verdict IS NOT NULL FROM sightings")
    assert sighted == [(True, True)] * 6
    assert "payslip lures" in (brief := (demo_home / "brief.html").read_text())
    assert "Seen in our logs" in brief


def test_the_partners_feed_has_something_to_score(demo_home):
    scores = "SELECT listed, only_here, first > 0, median_lead_days, sighted_only_here FROM feed_scores"
    ((listed, only_here, *rest),) = Lake(demo_home, create=False).rows(f"{scores} WHERE feed = 'partner'")
    assert (listed, 60 <= only_here < 90, *rest) == (180, True, True, -3, 1)
    assert "url and partner" in (demo_home / "brief.html").read_text()


def test_every_watched_indicator_was_asked_about(demo_home):
    query = "SELECT DISTINCT i.enrichment FROM watched JOIN indicators i USING (kind, value) WHERE i.active"
    assert {("answered",)} <= set(Lake(demo_home, create=False).rows(query)) <= {("answered",), ("no_data",)}


def test_commands_in_its_folder_start_the_simulator(demo_home, tmp_path):
    copy = Lake(shutil.copytree(demo_home, tmp_path / "copy"), create=False)
    ((value,),) = copy.rows("SELECT min(value) FROM indicators WHERE enrichment = 'pending'")
    for command in (["enrich", value], ["run"]):
        done = subprocess.run([*COMMAND, *command], cwd=copy.home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert copy.rows("SELECT enrichment IN ('answered', 'no_data') FROM indicators WHERE value = ?", value) == [(True,)]
    assert copy.rows("SELECT count(*) FROM sightings") == [(6,)]
