"""A log file as people have it, compressed and in any encoding, turned into blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO

from ioclake.errors import IoclakeError

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 64 << 20
CONTROL = rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]"

_COMPRESSED: dict[bytes, tuple[str, Callable[[IO[bytes]], io.BufferedIOBase]]] = {
    b"\x1f\x8b": ("gzip", lambda file: gzip.GzipFile(fileobj=file)),
    **{b"BZh%d1AY&SY" % level: ("bzip2", bz2.BZ2File) for level in range(1, 10)},
    b"\xfd7zXZ\x00": ("xz", lzma.LZMAFile),
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_TEXT = {
    b"ElfFile\x00": "a Windows event log. Export it as JSON or CSV",
    b"\xd4\xc3\xb2\xa1": "a packet capture. Run Zeek or Suricata on it, and hunt their logs",
    b"\n\r\r\n\x00": "a packet capture. Run Zeek or Suricata on it, and hunt their logs",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Use `zstdcat FILE | ioclake hunt -`",
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it first",
    b"PAR1\x15": "a Parquet file. Join it to `indicators` with `ioclake sql`",
    b"%PDF-": "a PDF. Save it as text",
}


class UnreadableFile(IoclakeError):
    """The file, or the rest of it, cannot be read. The message goes on from the file's name."""


class Counted(io.RawIOBase):
    """Reports each read, for a progress bar."""

    def __init__(self, file: IO[bytes], advance: Callable[[int], object]) -> None:
        self._file, self._advance = file, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview | bytearray") -> int:  # type: ignore[override]
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._advance(len(data))
        return len(data)


def content(file: IO[bytes], advance: Callable[[int], object]) -> Iterator[bytes]:
    """The file's bytes, decompressed, in large pieces. What precedes any damage comes before the error."""
    stream = io.BufferedReader(Counted(file, advance), 1 << 20)
    head = stream.peek(10)
    name, opener = next((found for magic, found in _COMPRESSED.items() if head.startswith(magic)), (None, None))
    source = opener(stream) if opener else stream
    pieces: list[bytes] = []
    size, problem = 0, None
    try:
        while piece := source.read1(BLOCK_BYTES):
            pieces.append(piece)
            if (size := size + len(piece)) >= BLOCK_BYTES:
                yield b"".join(pieces)
                pieces, size = [], 0
    except EOFError:
        problem = f"is a {name} file that is cut short. Copy it again."
    except (OSError, zlib.error, lzma.LZMAError) as error:
        problem = f"is a damaged {name} file ({error})." if name else f"cannot be read ({error})."
    if pieces:
        yield b"".join(pieces)
    if problem:
        raise UnreadableFile(problem)


def is_workbook(head: bytes) -> bool:
    return head.startswith(_WORKBOOKS)


def text_blocks(head: bytes, rest: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines, joined by LF, with none at the end. UTF-16 and UTF-32 become UTF-8; other bytes stay."""
    for magic, what in _NOT_TEXT.items():
        if head.startswith(magic):
            raise UnreadableFile(f"is {what}.")
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        raise UnreadableFile("is a tar archive. Unpack it first.")
    pieces = _as_utf8(chain([head], rest), json.detect_encoding(head))
    first = next(pieces, b"")
    lines = first[:65536].splitlines()
    if sum(len(line) for line in lines if re.search(CONTROL, line)) > 0.8 * sum(map(len, lines)):
        raise UnreadableFile("is binary, not text. Export the log as text, CSV, JSON Lines or xlsx.")
    old_mac = first.count(b"\r") > 2 * first.count(b"\n") and b"\r\r\n" not in first
    for block in _whole_lines(chain([first], pieces), b"\r" if old_mac else b"\n"):
        if old_mac:
            yield block.removeprefix(b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        elif b"\r" in block:
            yield block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").rstrip(b"\r")
        else:
            yield block


def _as_utf8(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if encoding.startswith("utf-8"):
        yield next(pieces).removeprefix(codecs.BOM_UTF8)
        yield from pieces
    else:
        yield from (text.encode() for text in codecs.iterdecode(pieces, encoding, errors="replace"))


def _whole_lines(pieces: Iterable[bytes], end: bytes) -> Iterator[bytes]:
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
        yield unfinished
