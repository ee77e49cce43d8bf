"""A look-up's hits for people, each on a few lines: a row of this many columns fits no terminal."""

from typing import Any, TextIO

from ioclake.formatting import for_people
from ioclake.lookup import Answers
from ioclake.observables.kinds import defang
from ioclake.text import counted

_MATCHES = {
    "exact": "exact",
    "alias": "alias: the listed value is another hash of this file",
    "path": "path: this URL is not listed, but one that differs only in its query is",
    "host": "host: this value is not listed, and only the host is the same",
    "subdomain": "subdomain: this name is not listed, but it is under a domain that is",
    "related": "related: no feed lists it, but the service flags it",
}


def write_cards(answers: Answers, out: TextIO) -> None:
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
