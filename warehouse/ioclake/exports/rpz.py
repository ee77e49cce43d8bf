"""A DNS response policy zone, in which each listed domain does not exist."""

import re
from pathlib import Path

from ioclake.exports.output import Output
from ioclake.exports.selection import query
from ioclake.storage.atomic_write import atomic_write, resolved

CARRIES = query("rpz_carries")

# With no $ORIGIN, the file serves under any zone name.
_HEAD = "$TTL 300\n@ IN SOA localhost. hostmaster.localhost. {} 3600 600 2592000 300\n@ IN NS localhost.\n"
_SERIAL = re.compile(rb"\sSOA\s+\S+\s+\S+[\s(]+([0-9]{1,10})\s")


def write(output: Output) -> None:
    rules = output.connection.execute(output.query.format(carried=CARRIES)).fetchall()
    records = "".join(f"{name} CNAME {policy}\n" for name, policy in rules)
    ((changed_at,),) = output.connection.execute(query("rpz_serial")).fetchall()
    with atomic_write(output.path) as file:
        file.write(_HEAD.format(_serial(resolved(output.path), records, changed_at)) + records)


def _serial(earlier: Path, records: str, changed_at: int) -> int:
    """The earlier file's while the zone is the same, else a higher one: a secondary transfers only then."""
    zone = earlier.read_bytes() if earlier.exists() else b""
    found = _SERIAL.search(zone)
    serial = int(found[1]) if found else 0
    return serial if zone == (_HEAD.format(serial) + records).encode() else max(serial + 1, changed_at) % 2**32
