"""A long history, made in SQL because parsing nine million indicators would take minutes."""

from datetime import timedelta
from pathlib import Path

from ioclake import calendar
from ioclake.catalog.feeds import LISTINGS, STIX_OBJECTS
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.day_records import DayRecord, Parsed
from ioclake.storage.engine import literal, new_connection
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.stix import READER_VERSION
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators

# A tenth of each day's values were listed the day before too. One indicator in 10,000 is revoked.
# One URL in 1,000 does not spell its host plainly.
_DAY = """
CREATE OR REPLACE TABLE day AS
WITH numbered AS (
    SELECT CASE WHEN i % 10 = 0 THEN $start + i - $count + 1 ELSE $start + i END + $count AS n FROM range($count) t(i)
)
SELECT
    CASE WHEN hash(n) % 5 < 2 THEN 'url' ELSE 'hash' END AS feed,
    $day AS feed_date,
    CASE WHEN feed = 'url' THEN 'url' ELSE 'sha256' END AS kind,
    CASE WHEN feed = 'url' THEN 'h' || hash(n, 1) % 500000 || '.example' END AS host,
    host || '/' || left(md5(n::VARCHAR), 10) || '/gate.php?id=' || n AS canonical_url,
    CASE WHEN n % 1000 = 3 THEN '%68' || canonical_url[2:] ELSE canonical_url END AS written,
    coalesce('http://' || written, sha256(n::VARCHAR)) AS value,
    'indicator--' || md5(n::VARCHAR)::UUID AS stix_id,
    'indicator' AS type,
    '{}' AS object,
    ['malicious-activity'] AS labels,
    'Family' || hash(n, 2) % 300 AS family,
    (hash(n, 3) % 101)::INTEGER AS confidence,
    CASE WHEN hash(n, 4) % 20 = 0 THEN 'amber' ELSE 'green' END AS tlp,
    $day::TIMESTAMPTZ AS valid_from,
    valid_from AS modified,
    n % 10000 = 7 AS revoked,
    true AS downloaded,
    false AS conditional,
    false AS repaired
FROM numbered
"""


def add_day(warehouse: Warehouse, age: int, per_day: int) -> None:
    """Commit both feeds of the day `age` days ago, unpublished."""
    day = calendar.today() - timedelta(days=age)
    with new_connection() as connection, warehouse.store.scratch.folder() as folder:
        connection.execute(_DAY, {"day": day, "start": (1000 - age) * per_day, "count": per_day})
        made = connection.table("day").columns
        for feed in FEEDS:
            files = {}
            for table in (LISTINGS, STIX_OBJECTS):
                columns = ", ".join(
                    f'{c.name if c.name in made else "NULL"}::{c.type} AS "{c.name}"' for c in table.columns
                )
                query = f"SELECT {columns} FROM day WHERE feed = '{feed}'"
                connection.execute(f"COPY ({query}) TO {literal(str(folder / 't'))} (FORMAT parquet, COMPRESSION zstd)")
                files[table.name] = [warehouse.put_table(table.name, folder / "t", f"feed={feed}/feed_date={day}")]
            (folder / "package.json").write_text("[]")  # a run checks that a day's package is there
            package = warehouse.put_raw(f"raw/feeds/feed={feed}/feed_date={day}/", "download", folder / "package.json")
            listings = len(connection.table("day").filter(f"feed = '{feed}'"))
            record = DayRecord(
                feed=feed,
                day=day,
                revision=package.key,
                reader_version=READER_VERSION,
                downloaded=True,
                files=files,
                listings=listings,
                parsed={package.key: Parsed(listings, "")},
            )
            warehouse.commit(record.key, record)


def make_history(home: Path, days: int, per_day: int, newest_age: int = 1) -> Warehouse:
    """A published warehouse: 40% URLs, on 500,000 hosts, and 60% SHA-256."""
    warehouse, settings = Warehouse.create(str(home)), Settings(home=str(home))
    for age in range(newest_age, newest_age + days):
        add_day(warehouse, age, per_day)
    publish_indicators(warehouse, settings)
    publish_catalog(warehouse, settings)
    return warehouse
