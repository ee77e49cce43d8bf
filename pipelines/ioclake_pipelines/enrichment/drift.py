"""How the service's recent answers depart from its reference."""

from ioclake.storage.engine import Connection, read_sql


def recent_drift(connection: Connection) -> list[tuple[str, str, str, int]]:
    """The API, field, problem and number of answers, for the last week."""
    return connection.execute(read_sql(__file__, "recent_drift")).fetchall()
