"""The phrases that cards and dossiers share."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ioclake.catalog.exports import REASONS
from ioclake.lookup.knowledge import Link, Row, kind_of
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.text import counted

_VERDICTS = ["malicious", "suspicious", None, "unknown", "benign"]
_STATES = {
    None: "active until {expires_on}",
    "suppressed": "not active, suppressed: {suppression_reason}",
    "not_listed": "not active: no feed lists it",
    "revoked": "not active: revoked by the feed",
    "superseded": "not active: superseded by a newer version of the feed's object, which no longer names it",
    "not_started": "not active: not yet valid (the feed gives a start in the future)",
    "expired": "not active: expired on {expires_on}",
}


def joined(parts: Iterable[object], separator: str = "; ") -> str:
    return separator.join(str(part) for part in parts if part)


def some(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)


def capped(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], f"and {len(lines) - most:,} more"] if len(lines) > most else list(lines)


def state(hit: Row) -> str:
    """Whether a hit is in force, and if not, why."""
    held = hit["active"] and hit["on_polled_list"]
    text = "active while its list holds it" if held else _STATES[hit["inactive_reason"]].format(**hit)
    return joined([text, hit["conditional"] and "listed only as part of a larger condition"])


def export(hit: Row) -> str:
    """Whether exports have a hit, and if not, why."""
    if hit["withheld"] == "not_listed":
        return "withheld (not_listed)" + ": `ioclake export --related` may add it" * bool(hit["verdict"] == "malicious")
    return f"withheld ({hit['withheld']}): it {REASONS[hit['withheld']]}" if hit["withheld"] else "exported"


def in_short(hit: Row) -> str:
    """A hit on one line."""
    when = f"listed since {hit['first_seen']}" if hit["on_polled_list"] else f"last listed {hit['last_seen']}"
    last = hit["last_seen"] and f"{when}; named by {', '.join(hit['feeds'])}"
    marking = hit["tlp"] not in (None, "clear") and f"TLP:{hit['tlp'].upper()}"
    exports = hit["active"] and (f"withheld: {hit['withheld']}" if hit["withheld"] else "exported")
    return joined([hit["verdict"], hit["family"], state(hit), exports, last, marking])


def gist(report: Row) -> str:
    """What a report says besides its verdict and family."""
    registered = joined([report["registered_at"] and report["registered_at"].date(), report["registrar"]], " with ")
    return joined(
        [
            joined(report["threat_types"] or (), ", "),
            report["engines"] and f"{report['detections']} of {report['engines']} engines",
            joined([report["file_name"], report["file_type"]], ", "),
            report["http_status"] and f"HTTP {report['http_status']}",
            registered and f"registered {registered}",
            joined([report["asn"] and f"AS{report['asn']}", report["asn_name"]], " "),
            report["country"],
        ]
    )


def seen(sighting: Row) -> str:
    """A row of sightings.sql."""
    clients, first, last = sighting["clients"], sighting["first"], sighting["last"]
    return joined(
        [
            counted(sighting["events"], "possible visit" if sighting["only_possible"] else "sighting") + " in our logs",
            first if first == last else f"{first} to {last}",
            clients and f"{counted(len(clients), 'client')}: {some(clients, 3)}",
        ]
    )


def grouped(links: Iterable[Link]) -> list[list[Link]]:
    """By relation and direction, each other end once: those that we saw, then the worst."""
    groups: dict[tuple[str, bool], dict[str, Link]] = {}
    for link in links:
        groups.setdefault((link.relation, link.outgoing), {})[link.other] = link
    return [sorted(group.values(), key=_urgency) for group in groups.values()]


def _urgency(link: Link) -> tuple[bool, int]:
    return not link.seen, _VERDICTS.index(link.verdict)


def sentence(group: Sequence[Link], name: str, others: str) -> str:
    source, target = (name, others) if group[0].outgoing else (others, name)
    return f"{source} {group[0].relation} {target}"


def summed_up(group: Sequence[Link], name: str) -> str:
    """`42 files (40 malicious; 38 Emotet) contacted NAME`."""
    kind = kind_of(group[0].other)
    others = counted(len(group), "file" if kind in HASH_LENGTHS else "URL" if kind == "url" else "host")
    sighted = tally("seen in our logs" for link in group if link.seen)
    judged = joined([tally(link.verdict for link in group), tally(link.malware_family for link in group), sighted])
    return sentence(group, name, f"{others} ({judged})" if judged else others)


def tally(words: Iterable[str | None]) -> str:
    """`12 Emotet, 3 Qakbot`."""
    return some([f"{count:,} {word}" for word, count in Counter(filter(None, words)).most_common()], 3)
