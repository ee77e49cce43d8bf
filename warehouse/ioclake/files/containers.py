"""What a file holds, told from its first bytes: text, Parquet, a workbook, or a ZIP archive of any of these."""

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import duckdb
import pyarrow as pa

from ioclake.files.streams import Source, UnreadableFile, content, text_pieces, until_damage
from ioclake.storage.engine import confine, database, file_literal

MAX_MEMBERS = 10_000
MAX_DEPTH = 2
"""Archives within archives, the outermost counted."""
MAX_RATIO = 500
"""How many times its own size an archive may unpack to, beyond `_SMALL`."""
_SMALL = 100 << 20

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_PARQUET = (b"PAR1\x15", b"PAR1\x19")
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_CLUTTER = re.compile(r"(?:\A|/)(?:__MACOSX/|\._|\.DS_Store\Z|Thumbs\.db\Z|desktop\.ini\Z)", re.IGNORECASE)


class Text(NamedTuple):
    source: Source
    pieces: Iterator[bytes]
    """In UTF-8."""


class Sheet(NamedTuple):
    source: Source
    rows: list[list[str]]


class ParquetRows(NamedTuple):
    source: Source
    batches: Iterator[pa.BinaryArray]
    """Each row as a JSON object."""


Part = Text | Sheet | ParquetRows


def parts(sources: list[Source], file: IO[bytes], advance: Callable[[int], object], depth: int = 0) -> Iterator[Part]:
    """What the file holds. Read each part before taking the next; what cannot be read is left in `Source.problem`.

    `sources` ends with the file's own entry, and gains one for each member or further sheet.
    """
    source = sources[-1]
    pieces = until_damage(source, content(file, advance))
    try:
        head = next(pieces, b"")
        if not head.startswith((*_ZIP, *_PARQUET, _OLD_WORKBOOK)):
            yield Text(source, until_damage(source, text_pieces(source, head, pieces)))
            return
        with _on_disk(chain([head], pieces)) as path:
            if head.startswith(_PARQUET):
                yield ParquetRows(source, until_damage(source, _parquet(source, path)))
            elif head.startswith(_ZIP):
                yield from _archive(sources, path, depth)
            else:
                yield from _workbook(sources, path)
    except UnreadableFile as error:
        source.problem = source.problem or str(error)


@contextmanager
def _on_disk(pieces: Iterable[bytes]) -> Iterator[Path]:
    """These formats are read from the end, which a pipe or a compressed stream does not allow."""
    with tempfile.TemporaryDirectory(prefix="ioclake-") as folder:
        path = Path(folder, "file")
        with path.open("wb") as file:
            file.writelines(pieces)
        yield path


def _parquet(source: Source, path: Path) -> Iterator[pa.BinaryArray]:
    source.format, source.encoding = "Parquet", None
    try:
        with database() as connection:
            confine(connection, 500, threads=1)
            connection.execute("SET preserve_insertion_order = true")
            scan = f"read_parquet({file_literal(str(path))}, hive_partitioning = false)"
            query = connection.sql(f"SELECT encode(to_json(_ioclake_row)) FROM {scan} AS _ioclake_row")
            for rows in query.to_arrow_reader(8192):
                yield rows.column(0)
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0].replace(str(path), source.name)
        raise UnreadableFile(f"is a Parquet file that cannot be read ({cause}). Copy it again.") from error


def _archive(sources: list[Source], path: Path, depth: int) -> Iterator[Part]:
    source = sources[-1]
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UnreadableFile(f"is a ZIP archive or a workbook that is damaged ({error}). Copy it again.") from error
    with archive:
        members = files_in(archive)
        # zipfile stops at the size that a member declares, so a member cannot hide its size.
        if sum(info.file_size for info in members) > max(_SMALL, MAX_RATIO * path.stat().st_size):
            raise UnreadableFile(f"unpacks to over {MAX_RATIO} times its size. If you trust it, unpack it first.")
        if _OFFICE_MEMBERS & set(archive.namelist()):
            yield from _workbook(sources, path)
            return
        if len(members) > MAX_MEMBERS:
            raise UnreadableFile(f"has over {MAX_MEMBERS:,} members. Unpack it first.")
        if depth >= MAX_DEPTH:
            raise UnreadableFile(f"is an archive inside {MAX_DEPTH} others. Unpack it first.")
        if not members:
            raise UnreadableFile("is a ZIP archive with no file in it.")
        source.format = "ZIP archive"
        for info in members:
            sources.append(member := Source(f"{source.name}[{info.filename}]", encoding=source.encoding))
            try:
                file = archive.open(info)
            except (RuntimeError, zipfile.BadZipFile, OSError, ValueError) as error:
                cause = "it has a password" if info.flag_bits & 1 else error
                member.problem = f"cannot be unpacked ({cause}). Unpack it first."
                continue
            with file:
                yield from parts(sources, file, int, depth + 1)


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Its members, but for folders and what an archiver adds of its own."""
    return [one for one in archive.infolist() if not (one.is_dir() or _CLUTTER.search(one.filename.replace("\\", "/")))]


def _workbook(sources: list[Source], path: Path) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    name = sources[-1].name
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for index, title in enumerate(book.sheet_names):
            if index:
                sources.append(Source(name))
            sources[-1].name = f"{name}[{title}]" if len(book.sheet_names) > 1 else name
            rows = book.get_sheet_by_index(index).to_python(skip_empty_area=False)
            sources[-1].format, sources[-1].encoding, sources[-1].lines = "workbook", None, len(rows)
            yield Sheet(sources[-1], [list(map(_cell_text, row)) for row in rows])
    except PasswordError as error:
        raise UnreadableFile("is a workbook with a password. Save it without one.") from error
    except CalamineError as error:
        raise UnreadableFile(f"is a document, not a readable workbook ({error}). Save it as text or xlsx.") from error


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
