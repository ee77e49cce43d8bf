"""A file as people have it, compressed and in any encoding, turned into blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, TypeVar
from zipfile import BadZipFile

import pyarrow as pa

from ioclake.errors import IoclakeError
from ioclake.observables.mail import decoded_mail, is_mail
from ioclake.text import detect_encoding

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 64 << 20
MAX_MAIL_BYTES = 256 << 20
CONTROL = rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]"
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile)

_COMPRESSED: dict[bytes, tuple[str, Callable[[IO[bytes]], io.BufferedIOBase]]] = {
    b"\x1f\x8b": ("gzip", lambda file: gzip.GzipFile(fileobj=file)),
    **{b"BZh%d1AY&SY" % level: ("bzip2", bz2.BZ2File) for level in range(1, 10)},
    b"\xfd7zXZ\x00": ("xz", lzma.LZMAFile),
    # The second is a frame to skip, which pzstd writes first.
    **dict.fromkeys((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"), ("zstd", lambda file: _unzstd(file))),
}
_NOT_TEXT = {
    b"ElfFile\x00": "a Windows event log. Export it as JSON or CSV",
    b"\xd4\xc3\xb2\xa1": "a packet capture. Run Zeek or Suricata on it, and hunt their logs",
    b"\n\r\r\n\x00": "a packet capture. Run Zeek or Suricata on it, and hunt their logs",
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it first",
    b"%PDF-": "a PDF. Save it as text",
}

T = TypeVar("T")


class UnreadableFile(IoclakeError):
    """The file, or the rest of it, cannot be read. The message goes on from the file's name."""


@dataclass
class Source:
    """A file, a member of an archive or a sheet of a workbook, and how far it has been read."""

    name: str
    format: str = "empty"
    encoding: str | None = None
    """As it was given, else as it is detected. None while the text is plain ASCII."""
    lines: int = 0
    unfinished: bool = False
    """The last line has no end, so a program may still be writing it."""
    stray: int = 0
    """How many bytes were not of the encoding."""
    long_events: int = 0
    unreadable: int = 0
    first_unreadable: list[int] = field(default_factory=list)
    problem: str | None = None


class Counted(io.RawIOBase):
    """Reports each read, for a progress bar."""

    def __init__(self, file: IO[bytes], advance: Callable[[int], object], most: int = BLOCK_BYTES) -> None:
        self._file, self._advance, self._most = file, advance, most

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview | bytearray") -> int:  # type: ignore[override]
        data = self._file.read(min(len(buffer), self._most))
        buffer[: len(data)] = data
        self._advance(len(data))
        return len(data)


def _unzstd(file: IO[bytes]) -> io.BufferedReader:
    # In small reads, since Arrow gives nothing of a read that meets damage.
    return io.BufferedReader(Counted(pa.CompressedInputStream(file, "zstd"), int, most=1 << 14))


def decompressed(file: IO[bytes], advance: Callable[[int], object] = int) -> tuple[str | None, io.BufferedIOBase]:
    """The name of the file's compression, if it has one, and a stream of what it holds."""
    stream = io.BufferedReader(Counted(file, advance), 1 << 20)
    head = stream.peek(10)
    found = ((name, opener(stream)) for magic, (name, opener) in _COMPRESSED.items() if head.startswith(magic))
    return next(found, (None, stream))


def content(file: IO[bytes], advance: Callable[[int], object]) -> Iterator[bytes]:
    """The file's bytes, decompressed, in large pieces. What precedes any damage comes before the error."""
    pieces: list[bytes] = []
    size, name, problem = 0, None, None
    try:
        name, source = decompressed(file, advance)
        while piece := source.read1(BLOCK_BYTES):
            pieces.append(piece)
            if (size := size + len(piece)) >= BLOCK_BYTES:
                yield b"".join(pieces)
                pieces, size = [], 0
    except EOFError:
        problem = f"is a {name or 'ZIP'} file that is cut short. Copy it again."
    except DAMAGE as error:
        problem = f"is a damaged {name} file ({error})." if name else f"cannot be read ({error})."
    if pieces:
        yield b"".join(pieces)
    if problem:
        raise UnreadableFile(problem)


def until_damage(source: Source, pieces: Iterator[T]) -> Iterator[T]:
    """End at the damage as if the file did, so that everything before it is searched."""
    try:
        yield from pieces
    except UnreadableFile as error:
        source.problem = source.problem or str(error)


def text_pieces(source: Source, head: bytes, rest: Iterable[bytes]) -> Iterator[bytes]:
    """The text in UTF-8, in large pieces."""
    for magic, what in _NOT_TEXT.items():
        if head.startswith(magic):
            raise UnreadableFile(f"is {what}.")
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        raise UnreadableFile("is a tar archive. Unpack it first.")
    pieces = _as_utf8(source, chain([head], rest))
    first = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
    # Any bytes at all can be read as UTF-16, but only text then has ASCII in it.
    lines = first[:65536].splitlines()
    damaged = (line for line in lines if re.search(CONTROL, line) or len(re.findall(rb"[ -~]", line)) < len(line) / 50)
    if sum(map(len, damaged)) > 0.8 * sum(map(len, lines)):
        raise UnreadableFile("is binary, not text. Export it as text, CSV, JSON Lines, Parquet or xlsx.")
    if is_mail(first[:65536].decode(errors="replace")):
        first = decoded_mail(whole(chain([first], pieces), MAX_MAIL_BYTES, "mail").decode()).encode(errors="replace")
    yield first
    yield from pieces


def line_blocks(source: Source, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Whole lines, joined by LF, with none at the end."""
    first = next(pieces, b"")
    old_mac = first.count(b"\r") > 2 * first.count(b"\n") and b"\r\r\n" not in first
    for block in _whole_lines(source, chain([first], pieces), b"\r" if old_mac else b"\n"):
        if old_mac:
            yield block.removeprefix(b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        elif b"\r" in block:
            yield block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").rstrip(b"\r")
        else:
            yield block


def _as_utf8(source: Source, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The encoding is detected once, from the first piece that is not plain ASCII."""
    for number, piece in enumerate(pieces):
        if source.encoding is None and piece.isascii() and (number or b"\0" not in piece):
            yield piece
            continue
        source.encoding = source.encoding or detect_encoding(_whole_characters(piece))
        for text in codecs.iterdecode(chain([piece], pieces), source.encoding, errors="replace"):
            source.stray += text.count("\ufffd")
            yield text.encode(errors="replace")


def _whole_characters(piece: bytes) -> bytes:
    """A piece of a longer file, cut where a character ends in any encoding: after ASCII, at a multiple of four."""
    if len(piece) < BLOCK_BYTES:
        return piece
    ends = range(len(piece) - len(piece) % 4, 0, -4)
    return piece[: next((end for end in ends if piece[end - 2 : end].isascii()), len(piece))]


def whole(pieces: Iterable[bytes], limit: int, what: str) -> bytearray:
    """For a format that cannot be read as a stream."""
    data = bytearray()
    for piece in pieces:
        data += piece
        if len(data) > limit:
            raise UnreadableFile(f"is {what} of over {limit >> 20} MB. Split it.")
    return data


def _whole_lines(source: Source, pieces: Iterable[bytes], end: bytes) -> Iterator[bytes]:
    unfinished = b""
    for piece in pieces:
        block, found, after = piece.rpartition(end)
        if found:
            yield unfinished + block
            unfinished = b""
        unfinished += after
        if len(unfinished) > MAX_LINE_BYTES:
            raise UnreadableFile(f"has a line of over {MAX_LINE_BYTES >> 20} MB. Write one event a line.")
    if unfinished:
        source.unfinished = True
        yield unfinished
