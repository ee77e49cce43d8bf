"""Several logs as one stream of records for DuckDB."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ioclake.files.paths import STANDARD_INPUT
from ioclake.files.streams import Source
from ioclake.hunt.containers import read_log
from ioclake.hunt.layouts import Layout
from ioclake.hunt.long_records import in_pieces
from ioclake.hunt.reading import Batch

Advance = Callable[[int], object]
Lines = Mapping[int, Sequence[int]]
"""Line numbers in order, by the place of their source among those of one file."""


class Logs:
    """Reads the files once, and remembers where each batch of records came from."""

    def __init__(self, paths: Iterable[str], encoding: str | None = None) -> None:
        self.paths: dict[str, Lines | None] = dict.fromkeys(paths)
        """The files, each with the only lines to search if not all."""
        self.sources: list[Source] = []
        self.problems: dict[str, list[str]] = {}
        """By file, a sentence for each part of it that was not read to the end."""
        self.batches: list[tuple[int, Layout]] = []
        """By a batch's number, the place of its source and its layout."""
        self._encoding = encoding

    def numbered(self, advance: Advance) -> Iterator[tuple[int, Batch]]:
        for path, lines in self.paths.items():
            first = len(self.sources)
            for batch in self._read(path, advance):
                if lines is not None and len(batch.records):
                    batch = _only(batch, lines.get(len(self.sources) - 1 - first, ()))
                for piece in in_pieces(batch):
                    if len(piece.records):
                        self.batches.append((len(self.sources) - 1, piece.layout))
                        yield len(self.batches) - 1, piece
            if problems := [f"{source.name} {source.problem}" for source in self.sources[first:] if source.problem]:
                self.problems[path] = problems

    def _read(self, path: str, advance: Advance) -> Iterator[Batch]:
        self.sources.append(Source(path, encoding=self._encoding))
        try:
            with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb") as file:
                yield from read_log(self.sources, file, advance)
        except OSError as error:
            self.sources[-1].problem = f"cannot be read ({error.strerror or error})."


def _only(batch: Batch, lines: Sequence[int]) -> Batch:
    near = lines[bisect_left(lines, batch.numbers[0].as_py()) : bisect_left(lines, batch.numbers[-1].as_py() + 1)]
    return batch.filter(pc.is_in(batch.numbers, pa.array(near, pa.int64())))


class Stream:
    """Hands DuckDB the bare stream. Given a reader, it adds a scanner that reads ahead without limit."""

    def __init__(self, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
        self._reader = pa.RecordBatchReader.from_batches(schema, batches)

    def __arrow_c_schema__(self) -> object:
        return self._reader.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.__arrow_c_stream__(requested_schema)
