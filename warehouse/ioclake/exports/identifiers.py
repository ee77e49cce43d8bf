"""Identifiers that are the same in every export."""

import hashlib


def stable_uuid(*parts: str) -> str:
    """A UUID that depends on the parts alone. It is marked as version 4, which STIX and MISP both ask for."""
    x = hashlib.sha256("\0".join(("ioclake", *parts)).encode()).hexdigest()
    # uuid.UUID would cost more than the hash.
    return f"{x[:8]}-{x[8:12]}-4{x[13:16]}-{'89ab'[int(x[16], 16) & 3]}{x[17:20]}-{x[20:32]}"
