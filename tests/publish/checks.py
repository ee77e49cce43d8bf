"""What the tests of publishing ask of a warehouse."""

import os

import pyarrow.parquet as pq
from msgspec.structs import replace

from ioclake.catalog.views import open_views
from ioclake.storage.manifest import MANIFEST
from ioclake.storage.warehouse import Warehouse

OPEN = ["listings", "stix_objects", "rejects", "indicators", "relations"]
OPEN += ["sightings", "withheld", "related", "suppressions", "feed_days"]
OPEN += [f"{endpoint}_reports" for endpoint in ("file", "url", "domain", "ip")]


def contents(lake, views=(*OPEN, "api_calls")):
    with open_views(lake.warehouse, lake.settings, views) as connection:
        return {view: sorted(map(repr, connection.execute(f"FROM {view}").fetchall())) for view in views}


def assert_open_tables_are_right(lake, views=OPEN):
    with open_views(lake.warehouse, lake.settings, views) as connection:
        for view in views:
            folder = f"SELECT * FROM '{lake.warehouse.store.address('tables')}/{view}/**/*.parquet'"
            if not lake.warehouse.store.folder:
                keys = lake.warehouse.store.keys(f"tables/{view}/")
                folder = f"FROM read_parquet({[lake.warehouse.store.address(key) for key in keys]})"
            columns = connection.sql(f"FROM {view}").columns
            assert connection.sql(folder).columns == columns + ["as_of"] * (view == "indicators"), view
            got = connection.execute(folder).fetchall()
            rows = connection.execute(f"FROM {view}").fetchall()
            assert sorted(repr(row[: len(columns)]) for row in got) == sorted(map(repr, rows)), view
            if lake.warehouse.store.folder:
                assert pq.read_table(lake.home / "tables" / view).num_rows == len(rows), view


def flip(path, at=0.5):
    """Change one bit in place, leaving the size and the time of writing."""
    status, data = path.stat(), bytearray(path.read_bytes())
    data[int(len(data) * at)] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def decay(lake, key, at=0.5):
    """Change one bit of an object as a failing disk does, with no trace in what the file system says of it."""
    flip(lake.home / key, at)
    manifest = lake.warehouse.manifest()
    checked = manifest.checked | {key: lake.warehouse.store.stat([key])[key].version}
    lake.warehouse.commit(MANIFEST, replace(manifest, checked=checked))
    lake.warehouse = Warehouse.open(str(lake.home))
