"""The rule of what is in force, applied to the listings that a connection shows."""

import math

from ioclake.storage.engine import Connection, read_sql

# DuckDB cannot move lists to disk while it gathers them, so the repeated values are summed this many at a time.
_PART = 100_000


def summed(connection: Connection) -> str:
    """A query for the summary's rows."""
    connection.execute(read_sql(__file__, "judged"))
    parts = math.ceil(len(connection.table("repeated")) / _PART)
    if parts:
        connection.execute(read_sql(__file__, "stretches"))
    for part in range(parts):
        connection.execute(read_sql(__file__, "claims"), {"parts": parts, "part": part})
        into = "INSERT INTO merged" if part else "CREATE TABLE merged AS"
        connection.execute(f"{into} {read_sql(__file__, 'merged')}")
    connection.execute("CREATE TABLE IF NOT EXISTS merged (claims JSON)")
    return read_sql(__file__, "summed")
