import pytest

from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.curation.watches import set_watch
from tests.catalog.test_knowledge import naming
from tests.lake import Lake, ago, indicator


@pytest.fixture(scope="session")
def ours(tmp_path_factory):
    """A warehouse with sightings and watches."""
    folder = tmp_path_factory.mktemp("ours")
    lake = Lake(folder / "lake")
    amber, red = f"http://acme-login.example/{'a' * 90}", "http://acme-secret.example/"
    lake.load(ago(90), [indicator("old.example", valid_until=f"{ago(60)}T00:00:00Z")])
    marked = [indicator(url, object_marking_refs=[TLP_1_IDS[tlp]]) for url, tlp in ((amber, "amber"), (red, "red"))]
    lake.load(ago(1), [*naming("Heron", marked[0]), marked[1], indicator("microsoft.com")])
    lake.answer("domain", "c2.example", {"response_code": 200, "data": {"verdict": "malicious"}})
    lake.publish_views()
    set_watch(lake.warehouse, lake.settings, "brand", "value ILIKE '%acme%'")
    set_watch(lake.warehouse, lake.settings, "quiet", "family = 'Egret'")
    visits = [(1, amber), (1, amber), (2, amber), (3, amber), (1, red), (1, "http://old.example/")]
    visits += [(1, "http://c2.example/")] * 2
    lines = (f'10.0.0.{n} - - [20/Dec/2026:08:00:00 +0000] "GET {url} HTTP/1.1" 200 5\n' for n, url in visits)
    (folder / "access.log").write_text("".join(lines) + "CONNECT acme-login.example:443")
    lake.call("hunt", folder / "access.log", "--record")
    return lake
