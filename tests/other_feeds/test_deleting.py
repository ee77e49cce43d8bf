"""What outlives a deleted listing, and what the commands say of damage."""

import pytest

from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.exports import Filters, export
from ioclake.settings import Secret
from ioclake_pipelines.alerts.values import Alert, alert_once
from ioclake_pipelines.other_feeds.imports import import_file
from tests.exports.consumers import csv_rows
from tests.exports.samples import file_answer
from tests.lake import ago, bundle, indicator
from tests.webhook import webhook

OURS, THEIRS = "1" * 64, "2" * 32


@pytest.mark.parametrize(
    "command", ["feed acme --remove --yes", "feed acme --undo acme.json", "import empty.json --feed url --replace"]
)
def test_what_a_deleted_listing_led_to_keeps_its_marking(lake, tmp_path, command):
    red = [
        indicator(value, object_marking_refs=[TLP_1_IDS["red"]])
        for value in (THEIRS, "hush.example", "http://hush-host.example/x", "http://hush-unasked.example/")
    ]
    (tmp_path / "acme.json").write_bytes(bundle(red))
    (tmp_path / "empty.json").write_bytes(bundle([indicator("other.example")]))
    replacing = command.startswith("import")
    if replacing:
        lake.load(ago(1), red)
    else:
        import_file(lake.warehouse, lake.settings, tmp_path / "acme.json", "acme", export=True)
    lake.load(ago(2), [indicator(OURS)])
    for asked, sha256, hosts in ((OURS, OURS, ["both"]), (THEIRS, "2" * 64, ["both", "hush-c2"])):
        answer = file_answer(sha256) | {"network": {"dns": [{"request": f"{host}.example"} for host in hosts]}}
        answer["summary"]["md5"] = sha256[:32]
        lake.answer("file", asked, answer)
    for host in ("hush", "hush-host", "hush-c2", "both", "typed"):
        lake.answer("domain", f"{host}.example", {"response_code": 200, "data": {"verdict": "malicious"}})

    assert lake.call(*command.split(), *["--date", ago(1)] * replacing).returncode == 0
    done = export(lake.warehouse, lake.settings, "csv", tmp_path / "out", Filters(related=True, max_tlp="red"))
    assert {row["value"] for row in csv_rows(done.path)} - {"other.example"} == {OURS, "both.example", "typed.example"}
    assert done.withheld == {"feed": 5}
    assert "unasked" not in str(lake.rows("FROM _deleted_markings"))
    with webhook() as (url, texts):
        lake.configure(webhook_url=Secret(url))
        alert_once(lake.warehouse, lake.settings, "sightings", "Seen:", [Alert("domain", "hush-c2.example")])
    assert "A TLP:RED domain" in texts[0]


@pytest.mark.system
def test_every_command_that_records_something_tells_of_the_damage_that_it_repaired(lake, tmp_path):
    (tmp_path / "a.txt").write_text("a.example\n")
    import_file(lake.warehouse, lake.settings, tmp_path / "a.txt", "acme")
    lake.suppress("ours.example", "ours")
    for command in ("hunt a.txt --record", "feed acme --export", "feed acme --undo a.txt", "feed acme --remove --yes"):
        min(lake.home.glob("raw/declared/*" if "export" in command else "raw/suppressions/*")).unlink()
        done = lake.call(*command.split())
        assert (done.returncode, done.stderr.count("Error: What was recorded in raw/")) == (1, 1), command
