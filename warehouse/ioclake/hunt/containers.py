"""The records of a log, whether it is text, Parquet, a workbook, or a ZIP archive of any of these."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO

import pyarrow as pa

from ioclake.files.containers import ParquetRows, Sheet, Text, parts
from ioclake.files.streams import Source, line_blocks, until_damage
from ioclake.hunt.layouts import Delimited, Parquet, find_header
from ioclake.hunt.reading import Batch, batch_of, read_text


def read_log(sources: list[Source], file: IO[bytes], advance: Callable[[int], object]) -> Iterator[Batch]:
    """The file's records. `sources` ends with the file's own entry, and gains one for each member or further sheet."""
    for part in parts(sources, file, advance):
        match part:
            case Text(source, pieces):
                yield from read_text(source, until_damage(source, line_blocks(source, pieces)))
            case Sheet(source, rows):
                yield from _sheet(source, rows)
            case ParquetRows(source, batches):
                yield from _parquet(source, batches)


def _parquet(source: Source, batches: Iterator[pa.BinaryArray]) -> Iterator[Batch]:
    layout = Parquet()
    for rows in batches:
        numbers = pa.arange(source.lines + 1, source.lines + 1 + len(rows))
        source.lines += len(rows)
        yield Batch(source, layout, numbers, rows)


def _sheet(source: Source, texts: list[list[str]]) -> Iterator[Batch]:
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
