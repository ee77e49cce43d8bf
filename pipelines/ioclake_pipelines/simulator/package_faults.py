"""What can be wrong with a package that arrives whole. Each fault packs the real content in its own way."""

import json
import zlib
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from ioclake_pipelines.simulator.packages import zipped


def _corrupt(feed: str, day: date, content: bytes) -> bytes:
    """The member's checksum is wrong, in its own header and in the directory."""
    crc = zlib.crc32(content)
    return zipped(feed, day, content).replace(crc.to_bytes(4, "little"), (crc ^ 1).to_bytes(4, "little"))


def _thin(feed: str, day: date, content: bytes, share: float = 0.1, start: int = 0) -> bytes:
    """The first share of the indicators, from `start` on, as if the day were still being written or corrected."""
    bundle = json.loads(content)
    objects = bundle.pop("objects", [])
    indicators = [one for one in objects if one["type"] == "indicator"]
    if kept := indicators[start : round(len(indicators) * share)]:  # STIX forbids an empty list
        bundle["objects"] = [one for one in objects if one["type"] != "indicator"] + kept
    return zipped(feed, day, json.dumps(bundle).encode())


PACKAGE_FAULTS: dict[str, Callable[..., bytes]] = {
    "corrupt_zip": _corrupt,
    "wrong_day": lambda feed, day, content: zipped(feed, day - timedelta(1), content),
    "empty_package": partial(_thin, share=0),
    "thin_package": _thin,
    "corrected_package": partial(_thin, share=1, start=1),
    "repacked": partial(zipped, stamp=(2020, 1, 1, 12, 0, 0)),
}
