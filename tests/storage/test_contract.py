"""What every store must do."""

import random
import sys
from contextlib import ExitStack

import pytest

import ioclake
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.catalog.views import CATALOG
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.storage import open_store
from ioclake.storage.logs import append
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.publish.indicators import publish_catalog
from tests.storage.processes import another_process


def test_a_file_is_written_replaced_and_deleted(home):
    store = open_store(home)
    for data in (b"first", b"", b"third"):
        store.write("raw/a b/c=d+é%41.json", data)
        assert open_store(home).read("raw/a b/c=d+é%41.json") == data
    assert [entry.key for entry in store.list("raw/")] == ["raw/a b/c=d+é%41.json"]
    for _ in range(2):
        store.delete("raw/a b/c=d+é%41.json")
    assert list(store.list("raw/")) == []


def test_a_missing_file_is_not_found(home):
    store = open_store(home)
    with pytest.raises(FileNotFoundError):
        store.read("raw/none")
    with pytest.raises(FileNotFoundError), store.local("raw/none"):
        pass


def test_a_listing_is_in_key_order_and_keeps_to_its_prefix(home):
    store, keys = open_store(home), ["raw/a-b", "raw/a.json", "raw/a/z", "raw/a0", "raw/b/c/d"]
    for key in [*reversed(keys), "rawer/x"]:
        store.write(key, key.encode())
    open_store(f"{home}2").write("raw/elsewhere", b"")
    entries = list(store.list("raw/"))
    assert [(entry.key, entry.size) for entry in entries] == [(key, len(key)) for key in keys]


def test_a_large_file_comes_back_whole(home):
    store, data = open_store(home), random.Random(0).randbytes(17 << 20)
    store.write("raw/large.zip", data)
    with store.local("raw/large.zip") as path:
        assert (path.name, path.read_bytes() == data) == ("large.zip", True)


def test_a_lock_excludes_other_processes(home):
    code = """
print("ready"); input()
for _ in range(8):
    with store.lock("counter"):
        store.write("commits/count", b"%d" % (int(store.read("commits/count")) + 1))
"""
    store = open_store(home)
    store.write("commits/count", b"0")
    with ExitStack() as stack:
        processes = [stack.enter_context(another_process(home, code, lease_seconds=30)) for _ in range(3)]
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
        for process in processes:
            print(file=process.stdin, flush=True)
        assert [process.wait(120) for process in processes] == [0] * 3
    assert store.read("commits/count") == b"24"


def test_a_killed_holders_lock_frees_itself(home):
    with another_process(home, "with store.lock('a'): print('held'); input()") as holder:
        assert holder.stdout.readline() == "held\n"
        holder.kill()
        with another_process(home, "with store.lock('a'): print('taken')") as waiter:
            assert waiter.communicate(timeout=60)[0] == "taken\n"


def test_an_error_releases_the_lock_and_other_names_are_free(home):
    store = open_store(home)
    with pytest.raises(KeyError), store.lock("a"), store.lock("b"):
        raise KeyError
    with another_process(home, "with store.lock('a'): print('taken')") as waiter:
        assert waiter.communicate(timeout=25)[0] == "taken\n"


@pytest.mark.parametrize("suffix", ["", "/it's a=b #1 é%20", "/a?[b]*"])
def test_a_warehouse_is_made_published_and_queried(home, suffix):
    home += suffix
    with pytest.raises(UsageError, match="There is no warehouse"):
        ioclake.connect(home)
    warehouse = Warehouse.create(home)
    append(warehouse, SUPPRESSION_LOG, [{"value": "bad.example"}])
    publish_catalog(warehouse, Settings())
    assert ioclake.connect(home).sql(f"SELECT value FROM {SUPPRESSION_LOG.name}").fetchall() == [("bad.example",)]
    assert b"DUCK" in warehouse.store.read(CATALOG)[:16]


def test_another_kind_of_address_is_refused_without_being_repeated():
    with pytest.raises(UsageError, match="not a gs:// address") as caught:
        open_store("gs://user:hunter2@bucket/lake")
    assert "hunter2" not in str(caught.value)


def test_s3_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(UsageError, match=r"ioclake\[s3\]"):
        open_store("s3://bucket/lake")
