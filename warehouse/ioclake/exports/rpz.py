"""A DNS response policy zone, in which each listed domain does not exist."""

import re
from pathlib import Path

from ioclake.exports.output import Output
from ioclake.exports.selection import query
from ioclake.storage.atomic_write import atomic_write, resolved

# The zone's own name is added to each name, within DNS's 253 bytes.
_LONGEST_NAME = 200
CARRIES = query("rpz_carries").format(longest=_LONGEST_NAME)

# With no $ORIGIN, the file serves under any zone name.
_HEAD = "$TTL 300\n@ IN SOA localhost. hostmaster.localhost. {} 3600 600 2592000 300\n@ IN NS localhost.\n"
_SERIAL = re.compile(rb"\sSOA\s+\S+\s+\S+[\s(]+([0-9]{1,10})\s")


def write(output: Output) -> None:
    rules = dict(output.connection.execute(output.query.format(carried=CARRIES)).fetchall())
    records = "".join(f"{name} CNAME {policy}\n" for name, policy in sorted((_fillers(rules) | rules).items()))
    ((changed_at,),) = output.connection.execute(query("rpz_serial")).fetchall()
    with atomic_write(output.path) as file:
        file.write(_HEAD.format(_serial(resolved(output.path), records, changed_at)) + records)


def _fillers(rules: dict[str, str]) -> dict[str, str]:
    """The rules that keep each wildcard whole.

    In DNS a wildcard does not reach a name that exists, or anything under one, and a name exists if any name under it
    does (RFC 4592). So each name between a rule and a wildcard above it has to repeat that wildcard's policy.
    """
    wildcards = {name[2:]: policy for name, policy in rules.items() if name.startswith("*.")}
    fillers = {}
    for rule in rules if wildcards else ():
        name, policy = "", None
        for label in reversed(rule.removeprefix("*.").split(".")):
            policy = wildcards.get(name, policy)
            name = f"{label}.{name}" if name else label
            if policy:
                fillers[name] = fillers[f"*.{name}"] = policy
    return {name: policy for name, policy in fillers.items() if len(name) <= _LONGEST_NAME}


def _serial(earlier: Path, records: str, changed_at: int) -> int:
    """The earlier file's while the zone is the same, else a higher one: a secondary transfers only then."""
    zone = earlier.read_bytes() if earlier.exists() else b""
    found = _SERIAL.search(zone)
    serial = int(found[1]) if found else 0
    return serial if zone == (_HEAD.format(serial) + records).encode() else max(serial + 1, changed_at) % 2**32
