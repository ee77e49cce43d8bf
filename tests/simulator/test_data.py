import json
import re
from collections import Counter, defaultdict
from datetime import date, timedelta

from ioclake import calendar
from ioclake_pipelines.simulator import Request, Simulator
from ioclake_pipelines.simulator.queries import answer
from ioclake_pipelines.simulator.world import World
from tests.simulator.client import ask, bundle, fetch

APIS = (("file", "hash"), ("url", "url"))
RESERVED = re.compile(r"(192\.0\.2|198\.51\.100|203\.0\.113|10\.0\.0)\.\d+|2001:db8:.*|.*\.(example(\.\w+)?|test)")


def listed(sim, feed, age=1):
    """The values of each indicator."""
    objects = bundle(fetch(sim, feed, calendar.today() - timedelta(age)))["objects"]
    found = (re.findall(r"(?:hashes\S+|url:value) = '(\w[^']*)'", one.get("pattern", "")) for one in objects)
    return [values for values in found if values and not values[0].startswith("hxxp")]


def test_packages_are_in_the_vendors_style(sim):
    objects = bundle(fetch(sim, "hash"))["objects"]
    indicators = [one for one in objects if one["type"] == "indicator"]
    assert {one["type"] for one in objects} == {"identity", "extension-definition", "indicator"}
    assert all(one["example_threat_name"] and not {"labels", "confidence"} & one.keys() for one in indicators)
    assert len({one["id"] for one in indicators}) < len(indicators)


def test_packages_have_the_standard_properties_of_the_vendors_samples(sim, shared):
    def shapes(objects):
        return {one["type"]: {key for key in one if not key.startswith(("secai_", "example_"))} for one in objects}

    theirs = shapes(json.loads((shared / "api/feed_samples/ioc.json").read_text())["objects"])
    ours = shapes(bundle(fetch(sim))["objects"])
    assert (ours.keys(), ours["indicator"]) == (theirs.keys(), theirs["indicator"])


def test_packages_follow_the_seed(sim):
    with Simulator(per_day=sim.per_day) as same, Simulator(seed=1, per_day=sim.per_day) as other:
        assert fetch(sim).content == fetch(same).content != fetch(other).content


def test_values_repeat_across_days(sim):
    sim.per_day = 100
    before = listed(sim, "hash", 2)
    assert 0 < sum(values in before for values in listed(sim, "hash")) < 30


def test_a_fresh_simulator_knows_a_listed_file_by_each_hash(sim):
    sim.per_day = 60
    hashes = next(values for values in listed(sim, "hash") if len(values) == 3)
    with Simulator() as fresh:
        fresh.no_data_share = 0
        first, *others = (ask(fresh, "file", value).json() for value in hashes)
    assert [first["summary"][name] for name in ("sample_sha256", "sha1", "md5")] == hashes
    assert others == [first, first]


def test_a_share_of_values_has_no_data(sim):
    sim.no_data_share = 0.5
    assert {ask(sim, "file", f"{number:032x}").status_code for number in range(20)} == {200, 404}


def test_one_day_gives_an_analyst_something_to_find(sim):
    sim.per_day = 250
    world = World(0)

    def asked(api, value):
        return answer(world, Request(api, value, {}, {}, 0, "POST", ""), "examples", 0)

    files = [asked("file", values[0]) for values in listed(sim, "hash")]
    urls = [asked("url", values[0])["data"]["details"] for values in listed(sim, "url")]
    families = defaultdict(set)
    for file in files:
        for address in file["network"]["hosts"]:
            families[address] |= {file["summary"]["malware_family"]} - {""}
    names = {file["network"]["domains"][0]["domain"] for file in files}
    names |= {name for url in urls if re.search("[a-z]$", name := url["url"].split("/")[2])}
    domains = [asked("domain", name)["data"] for name in names]
    assert all(RESERVED.fullmatch(host) for host in [*names, *families, *(url["ip"] for url in urls)])
    assert any(len(users) > 1 for address, users in families.items() if address.startswith("203."))
    assert any(address.startswith("10.") for address in families)
    assert max(Counter(file["static"]["details"]["pe_basic"]["import_hash"] for file in files).values()) > 5
    assert ("malicious", "2/24") in {(f["summary"]["threat_level"], f["summary"]["multi_engines"]) for f in files}
    assert any(file["dropped"] for file in files)
    assert {one for url in urls for one in url["sha256s"]} & {file["summary"]["sample_sha256"] for file in files}
    assert any(url["finalUrl"] != url["url"] for url in urls)
    assert {domain["verdict"] for domain in domains} == {"malicious", "benign"}
    assert min(calendar.yesterday() - date.fromisoformat(one["whois"]["cdate"][:10]) for one in domains).days < 30


def test_every_field_in_the_references_tables_is_answered(sim, shared):
    asked = {"file": "a" * 32, "url": "http://a.example/", "domain": "a.example"}
    asked |= dict.fromkeys(("ip_v1", "ip_v2"), "203.0.113.6")
    answers = json.dumps([ask(sim, api, value).json() for api, value in asked.items()])
    resources = (shared / "api/reference.md").read_text().split("## Resources")[1].split("## States")[0]
    fields = {name for cell in re.findall(r"^\| ([a-z][\w, ]+) \|", resources, re.M) for name in cell.split(", ")}
    assert len(fields) > 80
    assert [name for name in fields if f'"{name}":' not in answers] == []
