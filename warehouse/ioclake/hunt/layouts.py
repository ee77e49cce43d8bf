"""The log formats: how each tells a well-formed record in bulk, and parses one record into fields."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ioclake.hunt.events import Event, Field, count_known, read_event, read_json
from ioclake.hunt.files import CONTROL, MAX_LINE_BYTES
from ioclake.observables.extract import mentions

csv.field_size_limit(MAX_LINE_BYTES)

_DAMAGE = re.compile(CONTROL.decode() + "|\ufffd")


class Malformed(Exception):
    """A record is not in its file's format."""


class Layout:
    """Plain text."""

    name = "plain text"
    _PAIRS = re.compile(r'(?<![^\s,;|])([\w.-]++)=(?:"([^"]*+)"|(\S*+))')
    _MEMBERS = re.compile(r'"([\w.@-]++)": *+(?:"([^"]*+)"|([0-9.]++))')

    def suspects(self, records: pa.BinaryArray) -> pa.BooleanArray:
        """Which records only `fields` can vouch for."""
        return pa.repeat(False, len(records))

    def fields(self, record: str) -> list[list[Field]]:
        if re.fullmatch(r"\s*+[0-9.]++\s*+", record):  # in a list of URLs, one that is only an address
            return [[("url", record)]]
        # Members too: JSON may be cut short, or follow a syslog header.
        found = self._PAIRS.findall(record) + self._MEMBERS.findall(record.replace("\\/", "/"))
        pairs = [(name, quoted or bare) for name, quoted, bare in found]
        # A line that starts with a URL may be nothing else, spaces and all. A tab does end it.
        return [[*(("", part) for part in record.split("\t")), *pairs]]

    def events(self, record: bytes) -> tuple[list[Event], bool]:
        """What the record shows, and whether it is well formed. One that is not is searched as plain text."""
        try:
            texts = [record.decode()]
        except UnicodeDecodeError:
            # Excel's "CSV" is Windows-1252, while a proxy logs whatever bytes it was sent.
            texts = [record.decode("cp1252", errors="surrogateescape"), record.decode(errors="surrogateescape")]
        texts = [text.lstrip("\ufeff") for text in texts]  # files joined with cat keep their marks
        if not texts[0].strip(" \t\x1a"):
            return [], True
        if not _DAMAGE.search(texts[0]):
            with suppress(Malformed):
                return [_merged(same) for same in zip(*map(self._events, texts), strict=True)], True
        spellings = dict.fromkeys(spelling for text in texts for spelling in (text, text.replace("\0", "")))
        return [_merged([read_event(TEXT.fields(text)) for text in spellings])], False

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
        return [[("time", time), ("client", client), ("host" if method == "CONNECT" else "url", target), ("", rest)]]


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
                groups = read_json(spelling)
            except ValueError:
                continue
            if spelling.startswith("["):
                yield from (read_event([group]) for group in groups)
            else:
                yield read_event(groups)
            return
        raise Malformed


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


def _merged(readings: Sequence[Event]) -> Event:
    return readings[0]._replace(observables=set().union(*(reading.observables for reading in readings)))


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
