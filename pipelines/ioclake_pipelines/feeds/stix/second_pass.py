"""What is known only once a package has been read to its end.

An indicator that the package holds twice lists each of its values once. And the relationship that names a listing's
family may stand anywhere.
"""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ioclake.catalog.feeds import LINKS
from ioclake.storage.engine import confine, database, file_literal, read_sql


class SeenListings:
    """Tells, for eight bytes a listing, that no id lists a value twice. Most packages are then spared the search."""

    def __init__(self) -> None:
        self._codes = bytearray()

    def add(self, listings: dict[str, "pa.Array"]) -> None:
        if not listings:
            return
        # The id alone would not do: the vendor gives one id to several values.
        pairs = pc.binary_join_element_wise(listings["stix_id"], listings["value"], " ").drop_null()
        self._codes += np.fromiter(map(hash, pairs.to_numpy(zero_copy_only=False)), np.int64).tobytes()

    def may_repeat(self) -> bool:
        (codes := np.frombuffer(self._codes, np.int64)).sort()
        return bool((codes[1:] == codes[:-1]).any())


def final_listings(listings: Path, outcomes: "pa.Table") -> Iterator[dict[str, "pa.Array"]]:
    """The columns of a listings file, a batch at a time, without repeats and with families."""
    start = 0
    with pq.ParquetFile(listings, pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=8192, use_threads=False):
            kept, linked = (column.combine_chunks() for column in outcomes.slice(start, len(batch)).columns)
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns |= {"family": pc.coalesce(batch["family"], linked), "family_linked": linked.is_valid()}
            yield {name: column.filter(kept) for name, column in columns.items()}
            start += len(batch)


def outcomes(listings: Path, links: Path | None, *, may_repeat: bool) -> "pa.Table | None":
    """For each listing, whether it is kept and the malware that it indicates. None if the file stays as it is."""
    with database() as connection:
        confine(connection, 150, threads=1)
        connection.execute(f"CREATE VIEW written AS {_scan(listings)}")
        connection.execute(f"CREATE VIEW links AS {_scan(links) if links else LINKS.empty_select}")
        try:
            query = read_sql(__file__, "final_listings")
            found = connection.sql(query, params={"may_repeat": may_repeat}).to_arrow_table()
        except duckdb.IOException as error:  # It spills to disk, which may be full.
            raise OSError(str(error)) from error
    return None if pc.all(found["kept"]).as_py() and found["linked"].null_count == len(found) else found


def _scan(path: Path) -> str:
    return f"FROM read_parquet({file_literal(str(path))}, file_row_number = true, hive_partitioning = false)"
