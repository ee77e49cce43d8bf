"""Looking up many values at once, in their full canonical form, with what the reports link them to."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TextIO

from ioclake.engine import Connection, literal
from ioclake.output import for_people
from ioclake.sightings import Mention, Sighting, mentions, of_value
from ioclake.tables.declaration import sql_text
from ioclake.values import InvalidValue, defang, recognise

VIEWS = ("_found", "relations", "feed_days")

_SIGHTINGS = (
    '[{"mention": "INTEGER", "reading": "INTEGER", "observed": "VARCHAR", "hash": "VARCHAR", "host": "VARCHAR", '
    '"url": "VARCHAR", "is_host": "BOOLEAN", "written": "VARCHAR"}]'
)
_MATCHES = {
    "exact": "exact",
    "alias": "alias: the listed value is another hash of this file",
    "path": "path: this URL is not listed, but one that differs only in its query is",
    "host": "host: this value is not listed, and only the host is the same",
}
_MAX_RUNS = 8


class Answers(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]
    not_found: list[str]


def typed(text: str) -> Mention:
    """One value. Raises InvalidValue."""
    return [of_value(text.strip(), recognise(text))]


def pasted(text: str) -> list[Mention]:
    """The values in a list, a mail or a report. A line that is one value and nothing else is first read whole."""
    found: list[Mention] = []
    for line in map(str.strip, text.splitlines()):
        inside = list(mentions(line))
        try:
            whole = typed(line)
        except InvalidValue:
            whole = []
        if whole and not inside and " " not in line and (whole[0].host or line.startswith("\\\\")):
            inside = [whole]
        elif whole and inside and line.startswith(inside[0][0].observed):
            inside[0] = inside[0] + whole
        found += inside
    return found


def look_up(connection: Connection, asked: Iterable[Mention]) -> Answers:
    """The best matches of each mention. `connection` needs `VIEWS`."""
    distinct = list({mention[0].observed: mention for mention in asked}.values())
    sightings = [
        {"mention": number, "reading": reading} | storable(sighting)
        for number, mention in enumerate(distinct)
        for reading, sighting in enumerate(mention)
    ]
    # Not as a parameter or an Arrow table: importing what those need takes longer than the look-up.
    connection.execute(
        "CREATE OR REPLACE TABLE sightings AS "
        f"SELECT unnest(from_json({literal(json.dumps(sightings))}, '{_SIGHTINGS}'), recursive := true)"
    )
    rows = connection.execute(sql_text("lookup/answers")).fetchall()
    columns = [column[0] for column in connection.description or ()]
    found = {row[0] for row in rows}
    not_found = [mention[0].observed for number, mention in enumerate(distinct) if number not in found]
    return Answers(columns[1:], [row[1:] for row in rows], not_found)


def storable(sighting: Sighting) -> dict[str, Any]:
    """A sighting as sql/_matches.sql takes it."""
    url = sighting.url and valid_text(sighting.url)
    written = None if sighting.host else url
    return sighting._asdict() | {"observed": valid_text(sighting.observed), "url": url, "written": written}


def valid_text(text: str) -> str:
    """Text with any bytes that were not UTF-8 spelled out, which DuckDB would refuse."""
    if text.isascii():
        return text
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()


def write_cards(answers: Answers, out: TextIO) -> None:
    """Each hit on a few lines, for people: a row of this many columns fits no terminal."""
    for index, row in enumerate(answers.rows):
        hit = dict(zip(answers.columns, row, strict=True))
        lines = [
            ("asked", hit["query"] if hit["query"] != hit["value"] else None),
            ("match", _MATCHES[hit["match"]]),
            ("listed", f"{hit['first_seen']} to {hit['last_seen']}, on {counted(hit['days_listed'], 'day')}"),
            ("state", _state(hit)),
            ("verdict", hit["verdict"] or f"none ({hit['enrichment'].replace('_', ' ')})"),
            ("family", hit["malware_family"]),
            *(("relation", "{source} {relation} {target}".format(**link)) for link in hit["relations"]),
        ]
        value = defang("url", hit["value"]) if hit["kind"] == "url" else hit["value"]
        out.write("\n" * bool(index) + f"{hit['kind']} {for_people(value)}\n")
        out.writelines(f"  {label:<9}{for_people(text)}\n" for label, text in lines if text)


def _state(hit: dict[str, Any]) -> str:
    if hit["suppressed"]:
        state = f"suppressed: {hit['suppression_reason']}"
    elif hit["revoked"]:
        state = "revoked"
    elif hit["active"]:
        state = f"active until {hit['expires_on']}"
    else:
        state = f"not active (its end is {hit['expires_on']})"
    return state + "; listed only as part of a larger condition" * bool(hit["conditional"])


def coverage(connection: Connection) -> str:
    """Which feed days a search did not cover, in a sentence or two."""
    runs: Sequence[tuple[Any, ...]] = connection.execute(sql_text("lookup/coverage")).fetchall()
    loaded = [run for run in runs if run[1] == "loaded"]
    if not loaded:
        return "No feed day is loaded, so nothing can match. Load some with `ioclake run`."
    lines = [f"Feed days searched: {min(run[2] for run in loaded)} to {max(run[3] for run in loaded)}."]
    for feed in ("hash", "url"):
        if gaps := [run for run in runs if run[0] == feed and run[1] != "loaded"]:
            spans = [
                (f"{first}" if first == last else f"{first} to {last}") + f" ({status})" * (status != "missing")
                for _, status, first, last, _ in gaps[-_MAX_RUNS:]
            ]
            earlier = ", and earlier ones (see the view feed_days)" * (len(gaps) > _MAX_RUNS)
            total = counted(sum(run[4] for run in gaps), "day")
            lines.append(f"Missing from the {feed} feed, {total}: {', '.join(spans)}{earlier}.")
    return "\n".join(lines) if len(lines) > 1 else f"{lines[0]} None is missing."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
