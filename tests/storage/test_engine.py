import os

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ioclake.storage.engine import confine, database, parquet_rows


def test_a_reused_instance_keeps_nothing_of_the_last_block():
    settings = "SELECT name, value FROM duckdb_settings() WHERE name <> 'temp_directory' ORDER BY name"
    with database() as connection:
        before = connection.execute(settings).fetchall()
        confine(connection, 150, threads=1)
        connection.execute("CREATE TABLE left_over AS SELECT 1; SET SESSION parquet_metadata_cache = true")
    with database() as connection:
        assert connection.execute(settings).fetchall() == before
        with pytest.raises(duckdb.CatalogException):
            connection.execute("FROM left_over")


def test_a_file_that_was_replaced_is_read_afresh(tmp_path):
    path = tmp_path / "rows.parquet"
    for number in 1, 2:
        pq.write_table(pa.table({"number": [number]}), path)
        os.utime(path, (0, 0))  # as on S3, where DuckDB is told no time
        with database() as connection:
            assert connection.execute(f"{parquet_rows(path)} WHERE number = {number}").fetchall() == [(number,)]
