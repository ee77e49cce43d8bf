"""The log formats: how each tells a well-formed record in bulk, and parses one record into fields."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ioclake.files.streams import CONTROL, MAX_LINE_BYTES
from ioclake.hunt.events import Event, read_event
from ioclake.hunt.fields import Field, Members, count_known, json_fields, parse_json, text_fields
from ioclake.hunt.times import find_time
from ioclake.observables.extract import mentions

csv.field_size_limit(MAX_LINE_BYTES)

_DAMAGE = re.compile(CONTROL.decode())


class Malformed(Exception):
    """A record is not in its file's format."""


class Layout:
    """Plain text."""

    name = "plain text"

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        """Which records only `fields` can vouch for."""
        return pa.repeat(False, len(records))

    def fields(self, record: str) -> list[list[Field]]:
        if re.fullmatch(r"\s*+[0-9.]++\s*+", record):  # in a list of URLs, one that is only an address
            return [[("url", record)]]
        return [text_fields(record)]

    def events(self, record: bytes) -> tuple[list[Event], bool]:
        """What the record shows, and whether it is well formed. One that is not is searched as plain text."""
        text = record.decode().lstrip("\ufeff")  # files joined with cat keep their marks
        if not text.strip(" \t\x1a"):
            return [], True
        if not _DAMAGE.search(text):
            with suppress(Malformed):
                return list(self._events(text)), True
        spellings = dict.fromkeys([text, text.replace("\0", "")])
        return [read_event([[field for each in spellings for field in TEXT.fields(each)[0]]])], False

    def _events(self, record: str) -> Iterator[Event]:
        yield read_event(self.fields(record))


class Squid(Layout):
    name = "Squid"
    START = r"^\s*(\d{9,10}\.\d+)\s+-?\d+\s+(\S+)\s+\S+/\d+\s+\d+\s+(\S+)\s+"
    _RECORD = re.compile(START + r"(\S+)(.*)", re.DOTALL | re.ASCII)

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        return pc.invert(pc.match_substring_regex(records, self.START + r"\S"))

    def fields(self, record: str) -> list[list[Field]]:
        if not (found := self._RECORD.match(record)):
            raise Malformed
        time, client, method, target, rest = found.groups()
        name = "host" if method == "CONNECT" else "url"
        return [[("time", time), ("client", client), ("method", method), (name, target), ("rest", rest)]]


class Json(Layout):
    """Zeek, Suricata EVE, Sysmon, and anything else that writes an object for each event."""

    name = "JSON"
    _is_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        return pa.array(map(self._is_suspect, records.to_pylist()), pa.bool_(), size=len(records))

    def _is_suspect(self, record: bytes) -> bool:
        try:
            self._is_object(record.rstrip(b", "))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return True
        return False

    def _events(self, record: str) -> Iterator[Event]:
        # The elements of an array that is written over many lines.
        text = record.strip().removesuffix(",")
        if text in ("[", "]"):
            return
        for spelling in (text, text.removeprefix("["), text.removesuffix("]")):
            try:
                events = documents(parse_json(spelling))
                # By content, so that an event is the same one whatever else its array comes to hold.
                texts = [json.dumps(document) for document in events]
            except (ValueError, RecursionError):
                continue
            for document, content in zip(events, texts, strict=True):
                yield read_event(json_fields(document))._replace(text=content)
            return
        raise Malformed


def documents(document: object) -> list[object]:
    """The events of an array, or of an envelope such as `{"Records": [...]}`, which has no time of its own."""
    if not isinstance(document, Members):
        return list(document) if isinstance(document, list) else [document]
    for member in document:
        # Elasticsearch's envelope is two deep.
        events = documents(member[1])
        if events and events[0] is not member[1] and isinstance(events[0], Members):
            rest = Members(other for other in document if other is not member)
            if find_time(json_fields(events[0])[0]) and not find_time(json_fields(rest)[0]):
                return [*events, rest]
    return [document]


class Parquet(Json):
    """Each row as a JSON object."""

    name = "Parquet"

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        return TEXT.suspects(records)


class WindowsEvents(Layout):
    name = "Windows event XML"
    START = re.compile(r"(?=<Event[ >])")

    def _events(self, record: str) -> Iterator[Event]:
        for text in filter(str.strip, self.START.split(record)):
            yield read_event(self.fields(text))._replace(text=text.partition("</Event>")[0])


class Zeek(Layout):
    name = "Zeek TSV"

    def __init__(self, separator: str, columns: Sequence[str]) -> None:
        self.separator, self.columns = separator, columns

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        return pc.not_equal(pc.count_substring(records, self.separator), len(self.columns) - 1)

    def fields(self, record: str) -> list[list[Field]]:
        if record.startswith("#"):
            return TEXT.fields(record)
        cells = record.split(self.separator)
        if len(cells) != len(self.columns):
            raise Malformed
        return [list(zip(self.columns, map(self._unescape, cells), strict=True))]

    @staticmethod
    def _unescape(cell: str) -> str:
        if "\\" not in cell:
            return cell
        data = cell.encode(errors="surrogateescape")
        data = re.sub(rb"\\x([0-9a-f]{2})", lambda found: bytes.fromhex(found[1].decode()), data)
        return data.decode(errors="surrogateescape")


class Delimited(Layout):
    """CSV and its relatives. With no header, `columns` is empty and a row may have any width."""

    def __init__(self, delimiter: str, columns: Sequence[str], name: str | None = None) -> None:
        self.delimiter, self.columns = delimiter, columns
        self.name = name or ("TSV" if delimiter == "\t" else "CSV")
        self._mark = mark = f"\\x{ord(delimiter):02x}"
        cell = rf'(?: *+"(?:[^"]|"")*+" *?|(?! *+")[^{mark}]*+)'
        self.unclosed = re.compile(rf'(?:{cell}{mark})*+ *+"(?:[^"]|"")*+'.encode())
        self.closed = re.compile(rf"(?:{cell}{mark})*+{cell}".encode())

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        cell = rf'(?:"(?:[^"\t\n]|"")*"|[^"\t\n{self._mark}]*)'
        # RE2 repeats at most 1,000 times.
        more = f"{{{min(len(self.columns) - 1, 1000)}}}" if self.columns else "*"
        return pc.invert(pc.match_substring_regex(records, f"^{cell}(?:{self._mark}{cell}){more}$"))

    def fields(self, record: str) -> list[list[Field]]:
        if record.startswith("#") and self.delimiter not in record.rstrip(self.delimiter):
            return TEXT.fields(record)
        if '"' in record and self.unclosed.fullmatch(record.encode(errors="replace")):
            raise Malformed
        cells = split(record, self.delimiter)
        if not self.columns:
            return [[("", cell) for cell in cells]]
        if len(cells) < min(2, len(self.columns)) or any(cell.strip() for cell in cells[len(self.columns) :]):
            raise Malformed
        return [list(zip(self.columns, cells, strict=False))]


TEXT = Layout()


def split(record: str, delimiter: str) -> list[str]:
    """A row's cells, or none if it is not a row."""
    try:
        return next(csv.reader([record], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """Which row names the columns.

    Of those that hold only names and fit the rows below, the one with the most names that we know, then the fullest.
    """
    best, most = None, (0, 0)
    for index, row in enumerate(rows[:50]):
        names = [cell.strip() for cell in row if cell.strip()]
        score = count_known(names), len(names)
        if score > most and all(map(_is_name, names)):
            widths = [len(below) for below in rows[index + 1 :] if any(below)]
            # Some programs end each row but the header with a delimiter, and some leave out empty last cells.
            fitting = sum(min(2, len(row)) <= width <= len(row) + 1 for width in widths)
            if 2 * fitting >= len(widths) and index + 1 < len(rows):
                best, most = index, score
        elif any(found[0].hash or found[0].url for cell in names for found in mentions(cell[:200])) and most[1] > 1:
            break
    return best


def _is_name(cell: str) -> bool:
    return len(cell) <= 100 and not re.search(r"^[\d\W]+$|://|\d:\d|[0-9a-fA-F]{32}|\.\w+/", cell)
