"""What the reader refuses, so that its time and memory stay bounded. docs/stix.md states each limit."""

from ioclake.errors import IoclakeError

MAX_UNPACKED_BYTES = 16 << 30
MAX_OBJECT_CHARACTERS = 16 << 20
MAX_JSON_DEPTH = 500
MAX_CONTAINER_DEPTH = 16
MAX_PATTERN_CHARACTERS = 2 << 20
MAX_PATTERN_DEPTH = 100
MAX_REPEATED_CHARACTERS = 128 << 20


class PackageError(IoclakeError):
    """The package cannot be loaded."""
