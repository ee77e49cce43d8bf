"""A polled list stores only changes, so a value that it still holds has an old `last_seen` and no end."""

import json
import re
from datetime import timedelta

import time_machine

from ioclake import calendar
from tests.lake import ago, indicator
from tests.other_feeds.steps import declare, fetch


def test_a_value_that_a_list_still_holds_is_current_everywhere(lake, site, tmp_path):
    declare(lake, "list", f"{site.url}/list", tlp="clear", export=True)
    site.pages["/list"] = "held.example\n"
    with time_machine.travel(calendar.now() - timedelta(200)):
        fetch(lake, "list")
    site.pages["/list"] += "today.example\n"
    fetch(lake, "list")
    lake.load(ago(9), [indicator("endless.example", valid_until="9999-12-31T23:59:59Z")])
    lake.load(ago(1), [indicator("yesterday.example")])
    lake.publish_views()

    held, endless = lake.call("lookup", "held.example", "endless.example").stdout.split("\n\n")
    assert f"since {ago(200)}\n" in held
    assert "active while its list holds it" in held
    assert "active until 9999-12-31" in endless

    assert lake.call("export", "stix", "--from", ago(2), "--to", ago(1), "--out", "recent.json").returncode == 0
    objects = json.loads((tmp_path / "recent.json").read_text())["objects"]
    assert {one["name"]: one["description"] for one in objects if one["type"] == "indicator"} == {
        "held.example": f"TLP:CLEAR; Listed since {ago(200)}",
        "yesterday.example": f"Listed {ago(1)}",
    }

    lake.call("report", "--out", "brief.html")
    assert f"New since {ago(1)}2of 2" in re.sub("<.*?>", "", (tmp_path / "brief.html").read_text())
