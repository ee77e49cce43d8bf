import json
import signal
import threading

import pytest

from tests.lake import Lake, indicator, wait_for
from tests.other_feeds.steps import active, declare, hosts, raw
from tests.storage.conftest import s3_home, s3_variables  # noqa: F401 - fixtures

pytestmark = pytest.mark.system


def test_a_killed_fetch_is_still_due_and_loses_nothing(lake, site):
    killed = threading.Event()

    def page(request):
        number = int(request.query.get("next", 0))
        if number == 2:
            killed.wait(120)
        envelope = {"more": number < 2, "next": str(number + 1), "objects": [indicator(hosts(3)[number])]}
        return 200, {"X-TAXII-Date-Added-Last": f"2026-01-0{number + 1}T00:00:00Z"}, json.dumps(envelope)

    site.pages["/c/objects/"] = page
    declare(lake, "isac", f"{site.url}/c/", "taxii")
    with lake.start("feed", "isac", "--fetch") as process:
        wait_for(lambda: len(site.requests) == 3)
        process.send_signal(signal.SIGKILL)
    killed.set()
    assert "new" in lake.call("feed", "isac").stdout
    assert lake.call("feed", "--fetch").returncode == 0
    assert active(lake) == set(hosts(3))


def test_a_list_is_polled_and_removed_on_s3(s3_home, site, tmp_path):  # noqa: F811
    lake = Lake(s3_home, tmp_path / "log")
    for start in (0, 1):
        site.pages["/list"] = "\n".join(hosts(3, start))
        assert lake.call("feed", "list", "--url", f"{site.url}/list", "--fetch").returncode == 0
    assert active(lake) == set(hosts(3, 1))
    assert lake.call("feed", "list", "--remove", "--yes").returncode == 0
    assert active(lake) == set()
    assert not any("feed=list" in key for key in [*raw(lake), *lake.warehouse.store.keys("objects/")])
