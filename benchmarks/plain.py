"""The least that a run can cost: download, keep the ZIPs, list the values in Parquet, and sum them up.

It checks nothing, canonicalises nothing and survives no kill. `python plain.py HOME URL KEY DAY...`
"""

import sys
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

import duckdb

_LISTINGS = r"""
SELECT $feed AS feed, $day::DATE AS feed_date, unnest(regexp_extract_all(o->>'pattern', '= ''([^'']*)''', 1)) AS value,
    o->>'id' AS stix_id, o->>'modified' AS modified, o AS object
FROM (SELECT unnest(objects) AS o FROM read_json($file, columns = {objects: 'JSON[]'}, maximum_object_size = 1e8))
"""
_INDICATORS = """
SELECT value, min(feed_date) AS first_seen, max(feed_date) AS last_seen, arg_max(stix_id, modified) AS stix_id
FROM 'listings/*.parquet' GROUP BY value ORDER BY value
"""


def run(home: Path, url: str, key: str, days: list[str]) -> None:
    (home / "listings").mkdir(parents=True, exist_ok=True)
    connection = duckdb.connect(config={"file_search_path": str(home)})
    for day in days:
        for feed in ("hash", "url"):
            package = home / f"{feed}-{day}.zip"
            address = f"{url}/v2/feeds/stix/{feed}?time={day.replace('-', '')}"
            with urlopen(Request(address, headers={"Authorization": f"Bearer {key}"})) as response:
                package.write_bytes(response.read())
            with zipfile.ZipFile(package) as archive:
                (home / "bundle.json").write_bytes(archive.read(max(archive.namelist())))
            parameters = {"feed": feed, "day": day, "file": str(home / "bundle.json")}
            connection.execute(f"COPY ({_LISTINGS}) TO '{home}/listings/{feed}-{day}.parquet'", parameters)
    connection.execute(f"COPY ({_INDICATORS}) TO '{home}/indicators.parquet'")


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:])
