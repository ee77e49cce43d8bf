"""Looking up many values at once, in their full canonical form, with what the reports link them to."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from ioclake.observables.extract import Mention, Observable
from ioclake.observables.kinds import refang
from ioclake.storage.engine import Connection, literal, read_sql
from ioclake.text import valid_text

VIEWS = ("_found", "_is_best", "_aliases", "relations", "feed_days")

_OBSERVABLES = (
    '[{"mention": "INTEGER", "reading": "INTEGER", "observed": "VARCHAR", "hash": "VARCHAR", "host": "VARCHAR", '
    '"url": "VARCHAR", "is_host": "BOOLEAN", "written": "VARCHAR"}]'
)


class Answers(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]
    not_found: dict[str, str | None]
    """What no feed lists, with the service's verdict if it was asked: about a pivot, or by a person."""


def look_up(connection: Connection, asked: Iterable[Mention]) -> Answers:
    """The best matches of each mention. `connection` needs `VIEWS`."""
    distinct = list({mention[0].observed: mention for mention in asked}.values())
    observables = [
        {"mention": number, "reading": reading} | observable.as_row()
        for number, mention in enumerate(distinct)
        for reading, observable in enumerate(mention)
    ]
    # Not as a parameter or an Arrow table: importing what those need takes longer than the look-up.
    connection.execute(
        "CREATE OR REPLACE TABLE observables AS "
        f"SELECT unnest(from_json({literal(json.dumps(observables))}, '{_OBSERVABLES}'), recursive := true)"
    )
    rows = connection.execute(read_sql(__file__, "answers")).fetchall()
    columns = [column[0] for column in connection.description or ()]
    found = {row[0] for row in rows}
    unlisted = [mention[0] for number, mention in enumerate(distinct) if number not in found]
    return Answers(columns[1:], [row[1:] for row in rows], _with_verdicts(connection, unlisted))


def _with_verdicts(connection: Connection, observables: list[Observable]) -> dict[str, str | None]:
    if not observables:
        return {}
    questions = {s.observed: s.hash or (s.host if s.is_host else None) or refang(s.observed) for s in observables}
    values = literal(json.dumps([valid_text(question) for question in questions.values()]))
    query = f"SELECT value, verdict FROM _enrichment_state WHERE value IN (SELECT unnest({values}::JSON::VARCHAR[]))"
    known = dict(connection.execute(f"{query} AND verdict IS NOT NULL").fetchall())
    return {observed: known.get(question) for observed, question in questions.items()}
