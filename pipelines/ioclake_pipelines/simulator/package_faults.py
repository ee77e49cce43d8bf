"""What can be wrong with a package that arrives whole. Each fault turns the real package into another."""

import io
import json
import zipfile
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import Any

from ioclake_pipelines.simulator.packages import zipped


def _corrupt(feed: str, day: date, package: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        crc, directory = archive.infolist()[0].CRC, archive.start_dir
    spoiled = bytearray(package)
    for offset in (14, directory + 16):  # in the member's own header, and in the directory's first entry
        spoiled[offset : offset + 4] = (crc ^ 1).to_bytes(4, "little")
    return bytes(spoiled)


def _misnamed(feed: str, day: date, package: bytes) -> bytes:
    return zipped(feed, day - timedelta(1), _content(package))


def _thin(feed: str, day: date, package: bytes, share: float = 0.1) -> bytes:
    """The first share of the indicators, as if the day were still being written."""
    return _with_indicators(feed, day, package, lambda all_: all_[: round(len(all_) * share)])


def _corrected(feed: str, day: date, package: bytes) -> bytes:
    """The provider has taken the first indicator out."""
    return _with_indicators(feed, day, package, lambda all_: all_[1:])


def _repacked(feed: str, day: date, package: bytes) -> bytes:
    """The same members, with another date and compression."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(package)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name, (day.year, day.month, day.day, 12, 0, 0)), source.read(name))
    return buffer.getvalue()


def _with_indicators(feed: str, day: date, package: bytes, choose: Callable[[list[Any]], list[Any]]) -> bytes:
    bundle = json.loads(_content(package))
    objects = bundle.pop("objects", [])
    indicators = [one for one in objects if one["type"] == "indicator"]
    if kept := choose(indicators):  # STIX forbids an empty list
        bundle["objects"] = [one for one in objects if one["type"] != "indicator"] + kept
    return zipped(feed, day, json.dumps(bundle).encode())


def _content(package: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return archive.read(archive.infolist()[0])


PACKAGE_FAULTS: dict[str, Callable[..., bytes]] = {
    "corrupt_zip": _corrupt,
    "wrong_day": _misnamed,
    "empty_package": partial(_thin, share=0),
    "thin_package": _thin,
    "corrected_package": _corrected,
    "repacked": _repacked,
}
