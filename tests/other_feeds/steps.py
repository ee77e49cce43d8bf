"""What the commands do, without publishing the catalog each time."""

from ioclake_pipelines.other_feeds import declaring, fetching
from ioclake_pipelines.publish.indicators import publish_indicators


def declare(lake, name, address, way="url", **terms):
    return declaring.declare(lake.warehouse, lake.settings, name, way=way, address=address, **terms)


def fetch(lake, name, **options):
    return fetching.fetch(lake.warehouse, lake.settings, name, **options)


def active(lake):
    publish_indicators(lake.warehouse, lake.settings)
    return {value for (value,) in lake.rows("SELECT value FROM indicators WHERE active")}


def stored(lake, name):
    return sum(record.listings for record in lake.warehouse.day_records() if record.feed == name)


def raw(lake):
    return sorted(lake.warehouse.store.keys("raw/"))


def hosts(count, start=0):
    return [f"host{number}.bad-example.com" for number in range(start, start + count)]
