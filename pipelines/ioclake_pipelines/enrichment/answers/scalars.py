"""Conversions from one JSON value, never null or "", to what its column holds."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import msgspec

from ioclake.observables.kinds import InvalidValue, normalise

_WHOLE = re.compile(r"([+-]?[0-9]{1,19})(?:\.0*)?|0[xX]([0-9a-fA-F]{1,16})")
_HEX = re.compile(r"(?:0[xX])?([0-9a-fA-F]{1,16})")
_RATIO = re.compile(r" *([0-9]{1,9}) */ *([0-9]{1,9}) *")
_COUNT = re.compile(r" *([0-9]{1,18})(\+?) *")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Mistyped(Exception):
    """The value is not as the reference describes it."""

    def __init__(self, salvaged: object = None) -> None:
        self.salvaged = salvaged


def json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _verbatim(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    raise Mistyped(None if value in ([], {}) else json_text(value))


def _text(value: Any) -> str | None:
    return (value.strip() or None) if isinstance(value, str) else _verbatim(value)


def _split(value: Any, separator: str) -> list[str]:
    parts = value.split(separator) if isinstance(value, str) else value if isinstance(value, list) else [value]
    names = (part.strip() if isinstance(part, str) else json_text(part) for part in parts if part is not None)
    return list(dict.fromkeys(filter(None, names)))


def _piped(value: Any) -> list[str]:
    if isinstance(value, str):
        return _split(value, "|")
    raise Mistyped(_split(value, "|"))


def _boolean(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    raise Mistyped(_TRUTHS.get(str(value).strip().lower()) if isinstance(value, str | int) else None)


def _integer(value: Any) -> int:
    if type(value) is int and abs(value) < 2**63:
        return value
    if isinstance(value, str | float) and (found := _WHOLE.fullmatch(str(value).strip())):
        number = int(found[1]) if found[1] else int(found[2], 16)
        raise Mistyped(number if abs(number) < 2**63 else None)
    raise Mistyped


def _hex(value: Any) -> int:
    if isinstance(value, str) and (found := _HEX.fullmatch(value.strip())):
        return int(found[1], 16)
    raise Mistyped(value if type(value) is int and 0 <= value < 2**64 else None)


def _number(value: Any) -> float:
    if type(value) not in (int, float, str):
        raise Mistyped
    try:
        number = float(value)
    except (ValueError, OverflowError):
        raise Mistyped from None
    if isinstance(value, str):
        raise Mistyped(number if math.isfinite(number) else None)
    return number


def _clock_time(value: Any) -> datetime:
    """The time as written. An offset is dropped, as the zone of every other time in a report is unknown."""
    if not isinstance(value, str):
        raise Mistyped
    # Whois records write 20230706123050.
    text = re.sub(r"\A([0-9]{8})([0-9]{6})\Z", r"\1T\2", value.strip().replace("/", "-"))
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise Mistyped from None


def _timestamp(value: Any) -> datetime:
    moment = _clock_time(value)
    if str(moment) != value:
        raise Mistyped(moment)
    return moment


def _date(value: Any) -> date:
    day = _clock_time(value).date()
    if str(day) != value:
        raise Mistyped(day)
    return day


def _epoch_milliseconds(value: Any) -> datetime:
    if type(value) not in (int, float, str):
        raise Mistyped
    try:
        moment = _EPOCH + timedelta(milliseconds=float(value))
    except (ValueError, OverflowError):
        raise Mistyped from None
    if isinstance(value, str):
        raise Mistyped(moment)
    return moment


def _hash(kind: str, value: Any) -> str:
    if not isinstance(value, str):
        raise Mistyped
    try:
        return normalise(kind, value).value
    except InvalidValue:
        raise Mistyped from None


def _address(value: Any) -> str:
    if not isinstance(value, str):
        raise Mistyped
    try:
        return normalise("ipv4", value).value
    except InvalidValue:
        raise Mistyped(value) from None


def _state(harmless: str, value: Any) -> str:
    if value in ("malicious", "suspicious", "unknown", harmless):
        return str(value)
    raise Mistyped(value.strip().lower() if isinstance(value, str) else None)


def _ratio(part: int, value: Any) -> int:
    if isinstance(value, str) and (found := _RATIO.fullmatch(value)):
        return int(found[part])
    raise Mistyped


def _count(value: Any) -> re.Match[str]:
    if isinstance(value, str | int) and (found := _COUNT.fullmatch(str(value))):
        return found
    raise Mistyped


def _language(key: str, value: Any) -> str | None:
    texts = value
    if isinstance(value, str):
        try:
            texts = msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            texts = None
    if not isinstance(texts, dict):
        raise Mistyped(value if key == "en" and isinstance(value, str) else None)
    text = texts.get(key)
    if not isinstance(text, str):
        raise Mistyped
    if texts is value:
        raise Mistyped(text or None)
    return text or None


CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "text": _text,
    "verbatim": _verbatim,
    "piped": _piped,
    "names": partial(_split, separator=","),
    "json": json_text,
    "boolean": _boolean,
    "integer": _integer,
    "hex": _hex,
    "number": _number,
    "date": _date,
    "timestamp": _timestamp,
    "epoch_milliseconds": _epoch_milliseconds,
    "md5": partial(_hash, "md5"),
    "sha1": partial(_hash, "sha1"),
    "sha256": partial(_hash, "sha256"),
    "address": _address,
    "threat_level": partial(_state, "clean"),
    "verdict": partial(_state, "benign"),
    "detections": partial(_ratio, 1),
    "engines": partial(_ratio, 2),
    "count": lambda value: int(_count(value)[1]),
    "capped": lambda value: bool(_count(value)[2]),
    "english": partial(_language, "en"),
    "chinese": partial(_language, "cn"),
}
