"""The synthetic files, URLs, hosts and addresses that the packages and the answers both describe.

Nothing is remembered. Each file, URL and host has a serial, made of its day and its place in that day, and its name
holds that serial in scrambled form. So a question about any name leads back to the thing that a feed listed.
"""

import hashlib
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import urlsplit

from ioclake_pipelines.simulator.names import (
    BULLETPROOF,
    CLOUD,
    FAMILIES,
    HOST_WORDS,
    LURES,
    NETWORKS,
    RESOLVER,
    SHARED_HOSTS,
    Family,
    Network,
)

HASH_LENGTHS = {"md5": 32, "sha1": 40, "sha256": 64}
_EPOCH = date(2000, 1, 1)
_DAYS = 1 << 16
_SCRAMBLER = 0x9E3779B97F
_SERIAL_DIGITS, _HOST_DIGITS = 10, 7
_PAYLOADS = (1 << 24) - 256
"""From this place on, a day's files are those that others drop."""

T = TypeVar("T")


class Serial(NamedTuple):
    day: date
    place: int

    def tag(self, digits: int) -> str:
        number = self.place * _DAYS + (self.day - _EPOCH).days % _DAYS
        return f"{number * _SCRAMBLER % 16**digits:0{digits}x}"

    @classmethod
    def from_tag(cls, tag: str) -> "Serial":
        size = 16 ** len(tag)
        place, days = divmod(int(tag, 16) * pow(_SCRAMBLER, -1, size) % size, _DAYS)
        return cls(_EPOCH + timedelta(days), place)


@dataclass(frozen=True)
class File:
    serial: Serial
    family: Family
    name: str
    hashes: dict[str, str]

    @property
    def sha256(self) -> str:
        return self.hashes["sha256"]


class Host(NamedTuple):
    name: str
    address: str
    family: Family | None
    """None for a benign host."""
    since: date


class Url(NamedTuple):
    value: str
    use: Literal["download", "phishing", "c2", "redirect"]
    host: Host
    file: File
    """What a download or a redirect leads to. Its day and family are those of the URL."""


class World:
    def __init__(self, seed: int) -> None:
        self.seed = seed

    def random(self, *about: object) -> Random:
        return Random(self._key(about))

    def digest(self, length: int, *about: object) -> str:
        return hashlib.shake_128(self._key(about).encode()).hexdigest(length // 2)

    def file(self, serial: Serial) -> File:
        random = self.random("file", serial)
        if serial.place >= _PAYLOADS:
            family, name = FAMILIES[serial.place % len(FAMILIES)], f"{random.choice(HOST_WORDS)}32.dll"
        else:
            family = random.choices(FAMILIES, cum_weights=_activity(self.seed, serial.day))[0]
            name = f"{random.choice(LURES)}_{random.randrange(100, 10_000)}.exe"
        tag, hashes = int(serial.tag(_SERIAL_DIGITS), 16), {}
        for kind, length in HASH_LENGTHS.items():
            head = f"{random.getrandbits(256):064x}"[: length - _SERIAL_DIGITS]
            hashes[kind] = f"{head}{tag ^ int(head[:_SERIAL_DIGITS], 16):0{_SERIAL_DIGITS}x}"
        return File(serial, family, name, hashes)

    def payload(self, file: File) -> File:
        """The second stage that the file's family drops in that week."""
        place = _PAYLOADS + (FAMILIES.index(file.family) - _PAYLOADS) % len(FAMILIES)
        return self.file(Serial(self._period(file.serial.day, 7), place))

    def find_file(self, value: str) -> File:
        """The file with this hash, which is in lower case."""
        tag = int(value[:_SERIAL_DIGITS], 16) ^ int(value[-_SERIAL_DIGITS:], 16)
        file = self.file(Serial.from_tag(f"{tag:0{_SERIAL_DIGITS}x}"))
        if value in file.hashes.values():
            return file
        like = self.file(self._stranger(value))
        hashes = {kind: value if len(value) == n else self.digest(n, kind, value) for kind, n in HASH_LENGTHS.items()}
        return File(like.serial, like.family, like.name, hashes)

    def addresses(self, family: Family) -> tuple[str, ...]:
        """The family's servers. The first is rented by other families too."""
        number = FAMILIES.index(family)
        own = (f"198.51.100.{20 + number * 19}", f"203.0.113.{9 + number * 20}", f"2001:db8:{number + 10:x}::25")
        return (BULLETPROOF[number % len(BULLETPROOF)], *own[: 2 if number % 4 else 3])

    def families_at(self, address: str) -> list[Family]:
        return [family for family in FAMILIES if address in self.addresses(family)]

    def network(self, address: str) -> Network:
        if is_benign(address):
            return CLOUD
        return NETWORKS[0] if address in BULLETPROOF else self.random("network", address).choice(NETWORKS)

    def host(self, family: Family, day: date, number: int) -> Host:
        """One of the family's hosts on that day. Number 0 is its command server, which lasts longer."""
        since = self._period(day, 7 if number else 21)
        return self._host(Serial(since, number * len(FAMILIES) + FAMILIES.index(family)))

    def find_host(self, name: str) -> Host:
        if name in SHARED_HOSTS:
            return Host(name, SHARED_HOSTS[name], None, date(2012, 3, 5))
        host = self._decoded(name, _HOST_DIGITS, self._host)
        return host if host and host.name == name else self._host(self._stranger(name))._replace(name=name)

    def url(self, serial: Serial) -> Url:
        random, file, tag = self.random("url", serial), self.file(serial), serial.tag(_SERIAL_DIGITS)
        # The more URLs a day has, the more hosts.
        host = self.host(file.family, serial.day, 1 + random.randrange(min(3 + serial.place // 200, 300)))
        scheme, draw = random.choice(("http", "https", "https")), random.random()
        if draw < 0.05:
            host = self.find_host(random.choice(("files.example.com", "paste.example.org")))
            return Url(f"https://{host.name}/s/{tag}/{file.name}", "download", host, file)
        if draw < 0.13:
            return Url(f"https://go.example.net/{tag}", "redirect", self.find_host("go.example.net"), file)
        if draw < 0.22:
            authority = f"[{host.address}]" if ":" in host.address else host.address
            value = f"http://{authority}{random.choice(('', ':8080'))}/{tag}/{file.name}"
            return Url(value, "download", host._replace(name=host.address), file)
        if draw < 0.32:
            host = self.host(file.family, serial.day, 0)
            return Url(f"{scheme}://{host.name}/gate.php?id={tag}", "c2", host, file)
        if draw < 0.52:
            return Url(f"{scheme}://{host.name}/{tag}/login?next=%2Fmail&lang=en", "phishing", host, file)
        return Url(f"{scheme}://{host.name}/{tag}/{file.name}", "download", host, file)

    def find_url(self, value: str) -> Url:
        url = self._decoded(value, _SERIAL_DIGITS, self.url)
        if url and url.value == value:
            return url
        try:
            name = urlsplit(value).hostname or ""
        except ValueError:
            name = ""
        return Url(value, "download", self.find_host(name), self.file(self._stranger(value)))

    def _host(self, serial: Serial) -> Host:
        random, family = self.random("host", serial), FAMILIES[serial.place % len(FAMILIES)]
        name = f"{random.choice(HOST_WORDS)}-{serial.tag(_HOST_DIGITS)}.{random.choice(('example', 'test'))}"
        return Host(name, random.choice(self.addresses(family)), family, serial.day)

    def _stranger(self, value: str) -> Serial:
        """A serial to lend its traits to a value that no feed lists."""
        random = self.random("stranger", value)
        return Serial(date(2024, 1, 1) + timedelta(random.randrange(365)), random.randrange(4096))

    def _key(self, about: tuple[object, ...]) -> str:
        return repr((self.seed, *about))

    def _decoded(self, name: str, digits: int, make: Callable[[Serial], T]) -> T | None:
        found = re.search(rf"\b[0-9a-f]{{{digits}}}\b", name)
        return make(Serial.from_tag(found[0])) if found else None

    def _period(self, day: date, length: int) -> date:
        return day - timedelta(day.toordinal() % length)


def is_benign(address: str) -> bool:
    return address == RESOLVER or address in SHARED_HOSTS.values()


@lru_cache(maxsize=256)
def _activity(seed: int, day: date) -> list[float]:
    """The families' cumulative weights. Each family rises and falls on a cycle of its own."""
    random = Random(seed)
    angles = [math.tau * (day.toordinal() / random.uniform(35, 110) + random.random()) for _ in FAMILIES]
    return list(accumulate(math.exp(1.3 * math.sin(angle)) for angle in angles))
