"""The `rpz` export in BIND's zone checker and in Unbound, on loopback, with local data and no upstream."""

import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.exports.zones import BLOCKED, LONGEST, UNDER_A_SUPPRESSION, UNDER_THE_WILDCARD, fill
from tests.lake import Lake, wait_for

pytestmark = pytest.mark.system

ZONE = "z" * 48 + ".rpz"  # the longest name that the docs allow
ANSWER = "192.0.2.1"
# The resolver holds a root zone in which every name exists, so only the policy can make one not exist.
ROOT = f"$TTL 60\n. SOA localhost. hostmaster.localhost. 1 60 60 60 60\n. NS localhost.\n*. A {ANSWER}\n"
CONFIGURATION = """
server:
    interface: 127.0.0.1@{port}
    outgoing-interface: 127.0.0.1
    do-not-query-address: 0.0.0.0/0
    do-ip6: no
    username: ""
    chroot: ""
    pidfile: ""
    use-syslog: no
    directory: "{folder}"
    module-config: "respip iterator"
auth-zone:
    name: "."
    zonefile: "root.zone"
    for-downstream: no
    for-upstream: yes
    fallback-enabled: no
rpz:
    name: "{zone}"
    zonefile: "ioclake.rpz"
"""


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    return fill(Lake(tmp_path_factory.mktemp("zones") / "lake"))


def export(lake, *options):
    done = lake.cli("export", "rpz", "--out", "ioclake.rpz", *options)
    assert done.returncode == 0, done.stderr


def checkzone():
    return subprocess.run(["named-checkzone", "-D", ZONE, "ioclake.rpz"], capture_output=True, text=True)


@contextmanager
def unbound(folder):
    """A function that asks a running Unbound for a name: the address, or NXDOMAIN."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "root.zone").write_text(ROOT)
    (folder / "unbound.conf").write_text(CONFIGURATION.format(port=port, folder=folder, zone=ZONE))

    def ask(name):
        assert server.poll() is None, "Unbound has stopped"
        command = ["dig", "-r", "@127.0.0.1", "-p", str(port), "+noidnin", "+noidnout", "+tries=1", "-q", name]
        reply = subprocess.run(command, capture_output=True, text=True).stdout
        return next((outcome for outcome in ("NXDOMAIN", ANSWER) if outcome in reply), None)

    with subprocess.Popen(["unbound", "-d", "-c", folder / "unbound.conf"]) as server:
        try:
            wait_for(lambda: ask("ready.example"), 30)
            yield ask
        finally:
            server.terminate()


def test_bind_loads_the_zone_and_would_refuse_a_bad_one(listed, tmp_path):
    export(listed)
    checked = checkzone()
    assert checked.returncode == 0, checked.stdout
    records = [line.split() for line in checked.stdout.splitlines()]
    assert {name for name, *rest in records if rest[-2:] == ["CNAME", "."]} >= {f"{name}.{ZONE}." for name in BLOCKED}
    with (tmp_path / "ioclake.rpz").open("a") as zone:
        zone.write(f"a.{LONGEST} CNAME .\n")
    assert checkzone().returncode != 0


def test_an_empty_zone_loads(listed):
    export(listed, "--where", "false")
    assert checkzone().returncode == 0


def test_unbound_blocks_a_listed_name_and_not_a_suppressed_one(listed, tmp_path):
    blocked = [
        "bad.example",
        "BAD.example",
        "xn--bcher-kva.example",
        "n1.eu.wild.example",
        LONGEST,
        *UNDER_THE_WILDCARD,
    ]
    suppressed = ["ours.example", "ok.wild.example", "a.b.wild.example", *UNDER_A_SUPPRESSION]
    others = ["shared.example", "www.bad.example", "other.com", "other.co.uk"]
    export(listed)
    with unbound(tmp_path) as ask:
        assert {name: ask(name) for name in blocked} == dict.fromkeys(blocked, "NXDOMAIN")
        assert {name: ask(name) for name in suppressed + others} == dict.fromkeys(suppressed + others, ANSWER)


def test_a_suppression_reaches_unbound_through_the_daily_export(lake, tmp_path):
    fill(lake).configure(exports=("rpz",), export_dir=str(tmp_path))
    (tmp_path / "ioclake.rpz").symlink_to("all.rpz")
    for options, outcome in ((["--reason", "ours"], ANSWER), (["--undo"], "NXDOMAIN")):
        assert lake.cli("suppress", "bad.example", *options).returncode == 0
        with unbound(tmp_path) as ask:
            assert ask("bad.example") == outcome
