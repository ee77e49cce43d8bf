"""What a file holds, told from its first bytes: text, Parquet, a workbook, or a ZIP archive of any of these."""

import csv
import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

import duckdb
import pyarrow as pa

from ioclake.hunt.files import Source, UnreadableFile, content, text_blocks, until_damage
from ioclake.hunt.layouts import Delimited, Parquet, find_header
from ioclake.hunt.reading import Batch, batch_of, read_text
from ioclake.storage.engine import confine, file_literal, new_connection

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


def read_log(
    sources: list[Source], file: IO[bytes], advance: Callable[[int], object], depth: int = 0
) -> Iterator[Batch]:
    """The file's records. `sources` ends with the file's own entry, and gains one for each member or further sheet."""
    source = sources[-1]
    pieces = until_damage(source, content(file, advance))
    try:
        head = next(pieces, b"")
        if not head.startswith((*_ZIP, *_PARQUET, _OLD_WORKBOOK)):
            yield from read_text(source, until_damage(source, text_blocks(source, head, pieces)))
            return
        with _on_disk(chain([head], pieces)) as path:
            if head.startswith(_PARQUET):
                yield from _parquet(source, path)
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
        path = Path(folder, "log")
        with path.open("wb") as file:
            file.writelines(pieces)
        yield path


def _parquet(source: Source, path: Path) -> Iterator[Batch]:
    layout = Parquet()
    source.format, source.encoding = layout.name, None
    try:
        with new_connection() as connection:
            confine(connection, 500, threads=1)
            connection.execute("SET preserve_insertion_order = true")
            scan = f"read_parquet({file_literal(str(path))}, hive_partitioning = false)"
            query = connection.sql(f"SELECT encode(to_json(_ioclake_row)) FROM {scan} AS _ioclake_row")
            for rows in query.to_arrow_reader(8192):
                numbers = pa.arange(source.lines + 1, source.lines + 1 + len(rows))
                source.lines += len(rows)
                yield Batch(source, layout, numbers, rows.column(0))
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0].replace(str(path), source.name)
        raise UnreadableFile(f"is a Parquet file that cannot be read ({cause}). Copy it again.") from error


def _archive(sources: list[Source], path: Path, depth: int) -> Iterator[Batch]:
    source = sources[-1]
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UnreadableFile(f"is a ZIP archive or a workbook that is damaged ({error}). Copy it again.") from error
    with archive:
        members = [info for info in archive.infolist() if not info.is_dir() and not _is_clutter(info.filename)]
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
                yield from read_log(sources, file, int, depth + 1)


def _is_clutter(name: str) -> bool:
    return name.startswith("__MACOSX/") or name.endswith(".DS_Store")


def _workbook(sources: list[Source], path: Path) -> Iterator[Batch]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    name = sources[-1].name
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for index, title in enumerate(book.sheet_names):
            if index:
                sources.append(Source(name))
            sources[-1].name = f"{name}[{title}]" if len(book.sheet_names) > 1 else name
            yield from _sheet(sources[-1], book.get_sheet_by_index(index).to_python(skip_empty_area=False))
    except PasswordError as error:
        raise UnreadableFile("is a workbook with a password. Save it without one.") from error
    except CalamineError as error:
        raise UnreadableFile(f"is a document, not a readable workbook ({error}). Save it as text or xlsx.") from error


def _sheet(source: Source, rows: Iterable[Iterable[object]]) -> Iterator[Batch]:
    texts = [[str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    source.format, source.encoding, source.lines = "workbook", None, len(texts)
    header = find_header(texts[:200])
    first = 0 if header is None else header + 1
    unnamed, named = Delimited(",", ()), Delimited(",", texts[first - 1] if first else ())
    for start, stop in pairwise([0, *range(first, len(texts), 20_000), len(texts)]):
        records = [(index + 1, _csv_row(texts[index])) for index in range(start, stop)]
        yield batch_of(source, named if start >= first else unnamed, records)


def _csv_row(cells: list[str]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerow(cells)
    return out.getvalue().removesuffix("\r\n").encode()
