"""Small JSON records that carry their own checksum, and what is said of a file that is not as it was written."""

import hashlib
from pathlib import Path

import msgspec

from ioclake.errors import IoclakeError

Files = dict[str, list[str]]
"""Store keys, by table."""

REPAIR = "Run `ioclake verify --repair` or `ioclake rebuild`."

_SEAL = len(',"checksum":""}') + 64


class DamagedFile(IoclakeError):
    """A stored file is not what was written."""


def repaired(fault: object) -> str:
    return str(fault).replace(REPAIR, "It has been remade.")


def missing(key: str) -> DamagedFile:
    return DamagedFile(f"{key} is missing. Restore it from a backup.")


def sealed(record: bytes) -> bytes:
    """A JSON object with its own checksum as the last member. Other JSON stays as it is."""
    if not record.startswith(b'{"'):
        return record
    return b'%s,"checksum":"%s"}' % (record[:-1], hashlib.sha256(record).hexdigest().encode())


def unsealed(data: bytes) -> bytes:
    """The record without its checksum. Raises ValueError if that differs."""
    if not data.startswith(b'{"') and b'"checksum"' not in data[-_SEAL:]:
        return data
    record = data[:-_SEAL] + b"}"
    if sealed(record) != data:
        raise ValueError("its checksum differs")
    return record


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:32]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
