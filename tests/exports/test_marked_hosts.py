"""The host of a marked URL would give the URL away."""

from ioclake.settings import Secret
from tests.enrichment.spending import asked
from tests.lake import ago
from tests.webhook import webhook


def test_the_host_of_a_red_url_leaves_only_when_a_person_types_it(lake, sim, tmp_path):
    (tmp_path / "partner.txt").write_text("# TLP:RED\nhttps://hush.example/x\n")
    (tmp_path / "proxy.log").write_text("10.0.0.1 CONNECT hush.example:443\n")
    with webhook() as (url, alerts):
        lake.configure(sim, webhook_url=Secret(url), logs=(str(tmp_path / "proxy.log"),))
        assert lake.call("import", "partner.txt", "--feed", "partner", "--export").returncode == 0
        assert lake.call("run", "--from", ago(1), "--to", ago(1)).returncode == 0
        assert "hush" not in str(asked(sim))

        # The answer makes the host a related value, which alerts and is exported by itself.
        lake.answer("domain", "hush.example", {"response_code": 200, "data": {"verdict": "malicious"}})
        lake.publish_views()
        (tmp_path / "proxy.log").write_text("10.0.0.2 GET http://hush.example/other\n")
        assert lake.call("run", "--from", ago(1), "--to", ago(1)).returncode == 0
    assert "".join(alerts).count("A TLP:RED domain") == 2
    assert "hush" not in "".join(alerts)
    lake.call("export", "rpz", "--related", "--out", "zone")
    assert "hush" not in (tmp_path / "zone").read_text()
    lake.call("report", "--out", "brief.html")
    assert "hush" not in (tmp_path / "brief.html").read_text()


def test_the_brief_names_no_sighting_whose_marking_went_with_its_feed(lake, tmp_path):
    (tmp_path / "partner.txt").write_text("# TLP:RED\nhttps://hush.example/x\n")
    (tmp_path / "proxy.log").write_text("CONNECT hush.example:443\nGET https://hush.example/x\n")
    lake.call("import", "partner.txt", "--feed", "partner")
    lake.call("hunt", "proxy.log", "--record")
    assert lake.call("feed", "partner", "--remove", "--yes").returncode == 0
    lake.call("report", "--out", "brief.html")
    page = (tmp_path / "brief.html").read_text()
    assert ("hush" in page, page.count("A restricted")) == (False, 2)
