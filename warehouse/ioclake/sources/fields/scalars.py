"""The kinds of single value in an answer: each one's column type, and how a JSON value becomes it."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

import msgspec

from ioclake.observables.kinds import InvalidValue, normalise

_RATIO, _COUNT = r"([0-9]{1,9}) */ *([0-9]{1,9})", r"([0-9]{1,18})(\+?)"
_NUMBER, _ANYTHING = (int, float), (str, bool, int, float, list, dict)


class Mistyped(ValueError):
    """The value is not as the reference describes it."""

    def __init__(self, salvaged: object = None) -> None:
        self.salvaged = salvaged


class Scalar(NamedTuple):
    type: str
    convert: Callable[[Any], Any]
    """Takes any JSON value but null and "". Raises ValueError, which is Mistyped if something is salvaged."""
    written_as: tuple[Any, ...] = (str,)
    """The JSON types that the reference gives it. Any other is converted too, but is drift."""
    loose: bool = False
    """The reference states no type, so anything that converts is in order."""


def json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _parts(pattern: str, value: Any) -> re.Match[str]:
    if found := re.fullmatch(pattern, str(value).strip()):
        return found
    raise Mistyped


def _verbatim(value: Any) -> str | None:
    return value if isinstance(value, str) else None if value in ([], {}) else json_text(value)


def _text(value: Any) -> str | None:
    return (value.strip() or None) if isinstance(value, str) else _verbatim(value)


def _split(separator: str, value: Any) -> list[str]:
    parts = value.split(separator) if isinstance(value, str) else value if isinstance(value, list) else [value]
    return list(dict.fromkeys(filter(None, (_text(part) for part in parts if part is not None))))


def _integer(value: Any) -> int:
    if type(value) is not int:
        found = _parts(r"([+-]?[0-9]{1,19})(?:\.0*)?|0[xX]([0-9a-fA-F]{1,16})", value)
        value = int(found[1]) if found[1] else int(found[2], 16)
    if abs(value) >= 2**63:
        raise Mistyped
    return int(value)


def _hex(value: Any) -> int:
    return int(_parts(r"(?:0[xX])?[0-9a-fA-F]{1,16}", hex(value) if type(value) is int else value)[0], 16)


def _number(value: Any) -> float:
    if not math.isfinite(number := float(str(value))):
        raise Mistyped
    return number


def _time(value: Any, *, only_day: bool = False) -> object:
    """The time as written. An offset is dropped, as the zone of every other time in a report is unknown."""
    # Whois records write 20230706123050.
    text = re.sub(r"\A([0-9]{8})([0-9]{6})\Z", r"\1T\2", str(value).strip().replace("/", "-"))
    moment = datetime.fromisoformat(text).replace(tzinfo=None)
    if str(found := moment.date() if only_day else moment) != value:
        raise Mistyped(found)
    return found


def _epoch_milliseconds(value: Any) -> datetime:
    with suppress(OverflowError):
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=_number(value))
    raise Mistyped


def _observable(kind: str, value: Any) -> str:
    with suppress(InvalidValue):
        return normalise(kind, str(value)).value
    # What stands in an address's place, such as a name, is worth keeping.
    raise Mistyped(value if kind == "ipv4" and isinstance(value, str) else None)


def _state(harmless: str, value: Any) -> str:
    if value in ("malicious", "suspicious", "unknown", harmless):
        return str(value)
    raise Mistyped(value.strip().lower() if isinstance(value, str) else None)


def _language(key: str, value: Any) -> str | None:
    texts = value
    if isinstance(value, str):
        with suppress(msgspec.DecodeError, RecursionError):
            texts = msgspec.json.decode(value)
    if not isinstance(texts, dict):
        raise Mistyped(value if key == "en" and isinstance(value, str) else None)
    if not isinstance(text := texts.get(key), str):
        raise Mistyped
    return text or None


TEXT = Scalar("VARCHAR", _text)
VERBATIM = Scalar("VARCHAR", _verbatim)
PIPED = Scalar("VARCHAR[]", partial(_split, "|"))
NAMES = Scalar("VARCHAR[]", partial(_split, ","), _ANYTHING)
JSON = Scalar("JSON", json_text, _ANYTHING)
BOOLEAN = Scalar("BOOLEAN", lambda value: bool(_parts("(?i)(true|1)|false|0", value)[1]), (bool,))
INTEGER = Scalar("BIGINT", _integer, (int,))
HEX = Scalar("UBIGINT", _hex)
NUMBER = Scalar("DOUBLE", _number, _NUMBER)
DATE = Scalar("DATE", partial(_time, only_day=True))
TIMESTAMP = Scalar("TIMESTAMP", _time)
EPOCH_MILLISECONDS = Scalar("TIMESTAMPTZ", _epoch_milliseconds, _NUMBER)
MD5 = Scalar("VARCHAR", partial(_observable, "md5"))
SHA1 = Scalar("VARCHAR", partial(_observable, "sha1"))
SHA256 = Scalar("VARCHAR", partial(_observable, "sha256"))
ADDRESS = Scalar("VARCHAR", partial(_observable, "ipv4"))
THREAT_LEVEL = Scalar("VARCHAR", partial(_state, "clean"))
VERDICT = Scalar("VARCHAR", partial(_state, "benign"))
# Each of these pairs reads one string: `9/26`, `1000+`, `{"en": ..., "cn": ...}`.
DETECTIONS = Scalar("BIGINT", lambda value: int(_parts(_RATIO, value)[1]))
ENGINES = Scalar("BIGINT", lambda value: int(_parts(_RATIO, value)[2]))
COUNT = Scalar("BIGINT", lambda value: int(_parts(_COUNT, value)[1]), (str, int))
CAPPED = Scalar("BOOLEAN", lambda value: bool(_parts(_COUNT, value)[2]), (str, int))
ENGLISH = Scalar("VARCHAR", partial(_language, "en"))
CHINESE = Scalar("VARCHAR", partial(_language, "cn"))

ANY_TEXT = VERBATIM._replace(loose=True)
ANY_INTEGER = INTEGER._replace(loose=True)
ANY_HEX = HEX._replace(loose=True)
ANY_NUMBER = NUMBER._replace(loose=True)
ANY_TIMESTAMP = TIMESTAMP._replace(loose=True)
