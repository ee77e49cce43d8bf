"""The rule of what is in force, applied to the listings that a connection shows."""

from ioclake.storage.engine import Connection, read_sql

# DuckDB cannot move lists to disk while it gathers them, so the repeated values are summed this many at a time.
_PART = 100_000


def summed(connection: Connection) -> str:
    """A query for the summary's rows."""
    connection.execute(read_sql(__file__, "judged"))
    connection.execute(
        "CREATE TABLE repeated AS SELECT hash(value) AS key FROM listings GROUP BY key HAVING count(*) > 1"
    )
    parts = len(connection.table("repeated")) // _PART + 1
    for part in range(parts):
        connection.execute(read_sql(__file__, "claims"), {"parts": parts, "part": part})
        connection.execute(
            f"{'INSERT INTO merged' if part else 'CREATE TABLE merged AS'} {read_sql(__file__, 'merged')}"
        )
    return read_sql(__file__, "summed")
