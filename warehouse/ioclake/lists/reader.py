"""A file or a folder as indicators. What it is comes from its content, never from its name or its producer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import msgspec
import pyarrow as pa

from ioclake.files.containers import ParquetRows, Part, Sheet, Text, parts
from ioclake.files.paths import named_files
from ioclake.files.streams import Source, UnreadableFile, line_blocks, whole
from ioclake.lists import misp
from ioclake.lists.cells import first_group, is_comment, is_defanged, texts_in, value_of
from ioclake.lists.delimited import delimiter_of, holds_whole_urls, split_rows
from ioclake.lists.details import marking
from ioclake.lists.documents import read_documents
from ioclake.lists.entries import SCHEMA, VALUES, Account, Block, Refused, in_blocks
from ioclake.lists.lines import is_heading, read_lines, rule_in, sink_of
from ioclake.lists.prose import page_lines, read_prose
from ioclake.lists.tables import read_grid
from ioclake.observables.extract import mentions
from ioclake.observables.kinds import HASH_LENGTHS, InvalidValue, Value
from ioclake.text import counted

MAX_JSON_BYTES = 512 << 20
MAX_PROSE_BYTES = 8 << 20

_SAMPLE_LINES = 200
# A comment or a code fence may come first.
_JSON = re.compile(rb'\s*+(?:(?:```|//|#)[^\r\n]*+\s*+)*+(?=\{\s*["}]|\[\s*[\[{\]"])')
_STIX = re.compile(rb'"type"\s*:\s*"bundle"|"spec_version"\s*:\s*"2|"id"\s*:\s*"indicator--|"pattern"\s*:\s*"[( ]*\[')
_HTML = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*+<(?:!doctype html|html|head|body|div|p|h1|table)\b", re.I | re.S
)
_XML = re.compile(rb"\s*<(?:\?xml|[\w:]+\s+xmlns)")
_SIGNATURES = re.compile(r'(?:alert|drop) \w+ \S+ \S+ [-<]> |(?:private )?rule \w+\s*(?:[:{]|$)|import "\w+"$')
_OTHER_HASHES = re.compile(r"^[^,\t]*(?:ja3|imphash|fingerprint|certificate)[^,\t]*$", re.IGNORECASE)
_MISP_CACHE = re.compile(rb"[0-9a-f]{32},[0-9a-f-]{36}\s")
_BEST_HASHES = ("sha256", "sha1", "md5", "sha512")


def holds_stix(path: Path) -> bool:
    """Whether the first JSON in a file or an archive is STIX, which has a reader of its own."""
    with suppress(OSError), path.open("rb") as file:
        for part in parts([Source(path.name)], file, int):
            if isinstance(part, Text) and _JSON.match(head := next(part.pieces, b"")) and _STIX.search(head):
                return not misp.IS_MISP.search(head[:65536])
    return False


class Reading(Account):
    """Iterate over it once, for tables of `SCHEMA`. It raises Refused wherever it finds the cause, so commit last."""

    def __init__(
        self,
        path: Path,
        name: str | None = None,
        columns: Sequence[str] = (),
        encoding: str | None = None,
        prose: bool = True,
    ) -> None:
        super().__init__(columns, prose)
        self._path, self._shown, self._encoding = path.expanduser(), name or str(path), encoding
        self._promised: set[str] = set()
        self.count = 0

    def __iter__(self) -> Iterator[pa.Table]:
        for block in self.blocks():
            if len(table := self._table(block)):
                self.count += len(table)
                yield table
        broken = [one for one in self.rejects if one.reason.startswith("invalid")]
        if not self.count and (broken or (self.rejects and not self.events)):
            place, reason, original = (broken or self.rejects)[0]
            raise Refused(f"{self._shown} holds no indicator. {place} has {original[:100]!r} ({reason}).")

    def _table(self, block: Block) -> pa.Table:
        values: list[Value] = []
        places: list[int] = []
        best: dict[int, str] = {}
        for place, (texts, stated, stance) in enumerate(zip(block.texts, block.stated, block.stances, strict=True)):
            first = len(values)
            for text in texts:
                try:
                    if stance == "allow":
                        self.reject(block.numbers[place], "untracked: the rule allows it", text)
                        continue
                    values.append(value_of(text, stated))
                    places.append(place)
                except InvalidValue as error:
                    self.reject(block.numbers[place], f"invalid: {str(error)[:300]}", text)
            if len(texts) > 1:
                best.update(_better_hashes(values, first))
        columns = [
            pa.array(map(itemgetter(n), values), type_, size=len(values)) for n, type_ in enumerate(VALUES.types)
        ]
        file_hashes = pa.array(map(best.get, range(len(values))), pa.string())
        return pa.table([*columns, file_hashes, *block.details.take(pa.array(places, pa.int32()))], schema=SCHEMA)

    def blocks(self) -> Iterator[Block]:
        """The values as they are written. Meanwhile `name` and `form` are those of the part that is being read."""
        found = False
        for path, name in self._files():
            sources = [Source(name, encoding=self._encoding)]
            try:
                with path.open("rb") as file:
                    for part in parts(sources, file, int):
                        self.name, self.unit, self.other_hashes = part.source.name, "line", ""
                        for block in self._read(part, several=path != self._path or len(sources) > 1):
                            found = True
                            yield block
                        self._check(sources[-1:])
            except OSError as error:
                raise Refused(f"{name} cannot be read: {error.strerror or error}.") from None
            except (UnreadableFile, Refused) as error:
                # Damage explains whatever else went wrong.
                self._check(sources)
                raise error if isinstance(error, Refused) else Refused(f"{self.name} {error}") from None
            self._check([source for source in sources if source.problem])
        self._conclude(found)

    def _files(self) -> list[tuple[Path, str]]:
        if not self._path.is_dir():
            return [(self._path, self._shown)]
        inside = map(Path, named_files([str(self._path.absolute())]))
        return [(path, f"{self._shown}/{path.relative_to(self._path.absolute())}") for path in inside]

    def _check(self, sources: list[Source]) -> None:
        for source in sources:
            if source.problem:
                raise Refused(f"{source.name} {source.problem}")
            if not self._encoding and source.encoding not in (None, "utf-8"):
                note = f"Read {source.name} as {source.encoding}. If it is not, name its encoding with --encoding."
                self.notes += [note] * (note not in self.notes)

    def _conclude(self, found: bool) -> None:
        if self._promised and not self.events:
            raise Refused(f"{self._shown} has a MISP feed's manifest, but none of its events. Give the feed's folder.")
        if self.doubts and not found:
            raise Refused("\n".join(self.doubts[:5]))
        if missing := [column for column in self.columns if column not in self.found_columns]:
            raise Refused(f"{self._shown} has no column {missing[0]!r}.")
        if self.events:
            self.notes.append(f"Read {counted(len(self.events), 'MISP event')}, and took the attributes with to_ids.")
        if absent := sorted(self._promised - self.events):
            self.notes.append(f"The manifest names {counted(len(absent), 'missing event')}, such as {absent[0]}.")
        self.notes += self.doubts

    def _read(self, part: Part, *, several: bool) -> Iterator[Block]:
        match part:
            case Sheet(_, rows):
                self.form, self.unit = "a table", "row"
                title = self.name[:-1].rpartition("[")[2] if self.name.endswith("]") else ""
                # Above a bare list, the sheet's name says what it is: `References`, `Imphash`.
                bare = bool(rows) and len(rows[0]) == 1 and first_group(rows[0][0]) and is_heading(title)
                return read_grid(enumerate([[title] if bare else [], *rows]), self, marking(title))
            case ParquetRows(_, batches):
                self.form, self.unit = "a table", "record"
                return read_documents((msgspec.Raw(row) for batch in batches for row in batch.to_pylist()), self)
        head = b"".join(islice(part.pieces, 1))
        pieces = chain([head], part.pieces)
        if start := _JSON.match(head):
            return self._json(part.source, head[start.end() :], chain([head[start.end() :]], part.pieces))
        if _MISP_CACHE.match(head) and several:
            return iter(())
        if _HTML.match(head[:65536]):
            return self._prose(page_lines(whole(pieces, MAX_PROSE_BYTES, "a web page").decode()), several)
        if _XML.match(head):
            raise Refused(f"{self.name} is XML, which is not read. Export it as STIX 2, MISP JSON or CSV.")
        return self._text(_lines(part.source, pieces), several)

    def _json(self, source: Source, head: bytes, pieces: Iterator[bytes]) -> Iterator[Block]:
        self.form, self.unit = "JSON", "record"
        is_misp = misp.IS_MISP.search(head[:65536]) and (b'"to_ids"' in head or b'"info"' in head)
        if not is_misp and _STIX.search(head):
            raise Refused(f"{self.name} is STIX, which is not read as a list. Import it by itself.")
        documents: Iterator[msgspec.Raw]
        try:
            if re.match(rb"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", head):
                documents = (msgspec.Raw(line.encode()) for line in _lines(source, pieces) if line.strip("` \t"))
            else:
                data = whole(pieces, MAX_JSON_BYTES, "JSON")
                if (fence := data.rfind(b"\n```", -10)) > 0:
                    del data[fence:]
                if b'"list"' in data and (warnings := misp.warning_list(data)):
                    yield from in_blocks(misp.read_warnings(warnings, self))
                    return
                if not is_misp and b'"info"' in head and (events := misp.manifest_events(bytes(data))):
                    self._promised |= {uuid.lower() for uuid in events}
                    return
                documents = iter([msgspec.Raw(memoryview(data))])
            if is_misp:
                self.unit = "attribute"
            yield from in_blocks(misp.read_events(documents, self)) if is_misp else read_documents(documents, self)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refused(f"{self.name} is JSON that is damaged or cut short ({error}).") from None

    def _text(self, lines: Iterator[str], several: bool) -> Iterator[Block]:
        opening = list(islice(lines, 10 * _SAMPLE_LINES))
        lines = chain(opening, lines)
        first = next((n for n, line in enumerate(opening) if line.strip() and not is_comment(line)), 0)
        sample = [line[:20_000] for line in opening[: first + _SAMPLE_LINES]]
        filled = [line.strip() for line in sample if line.strip() and not is_comment(line)]
        if filled and _SIGNATURES.match(filled[0]):
            raise Refused(f"{self.name} holds rules for an IDS or for YARA, which are not read as a list of values.")
        title = next((line.strip("#;!/ \t") for line in sample[:first] if re.search(r"\w", line)), "")
        self.other_hashes = title if _OTHER_HASHES.search(title) else ""
        sink = sink_of(filled)
        ruled = 2 * sum(rule_in(line, sink) is not None for line in filled) > len(filled)
        delimiter = None if ruled else delimiter_of(sample)
        if delimiter and not self.columns and holds_whole_urls(sample, delimiter, self):
            delimiter = None
        if not delimiter and not self.columns and (ruled or self._is_list(filled)):
            self.form = "a list"
            return in_blocks(read_lines(lines, sample, self))
        if delimiter := delimiter or delimiter_of(sample, " ") or ("\t" if self.columns else None):
            self.form = "a table"
            return read_grid(split_rows(lines, delimiter, self), self)
        text = whole((f"{line}\n".encode() for line in lines), MAX_PROSE_BYTES, "prose")
        return self._prose(text.decode().split("\n"), several)

    def _is_list(self, filled: list[str]) -> bool:
        """Whether the lines start with values, and those that do not are headings or slips, not sentences about any."""
        others = [line for line in filled if not first_group(line) and not is_heading(line)]
        if not self.prose:
            return len(others) < len(filled) or not filled or all(" " not in line for line in filled)
        telling = sum(" " in line and any(mentions(line)) for line in others)
        sentences = sum(map(_is_sentence, filled))
        # Its author defangs what is hostile, so a live link is probably a source.
        mixed = others and any(map(is_defanged, filled)) and any(re.search(r"https?://[\w.-]+/", one) for one in filled)
        return 2 * len(others) <= len(filled) and 20 * max(telling, sentences) <= len(filled) and not mixed

    def _prose(self, lines: list[str], several: bool) -> Iterator[Block]:
        self.form = "prose"
        if self.prose:
            return in_blocks(read_prose(lines, self, beside_others=several))
        start = next((line.strip() for line in lines if line.strip()), "")
        self.doubts.append(f"{self.name} is a web page or other text, not a list. It starts {start[:80]!r}.")
        return iter(())


def _is_sentence(line: str) -> bool:
    """Whether what follows a line's values is more than a remark: a long text, or one with an indicator in it."""
    if " " not in line or re.search(r"\s[#;]|//\s", line):
        return False
    texts = texts_in(line)
    defanged = sum(map(is_defanged, line.split()))
    return len(line.split()) > len(texts) + 4 or defanged > len(texts)


def _lines(source: Source, pieces: Iterator[bytes]) -> Iterator[str]:
    return chain.from_iterable(block.decode(errors="replace").split("\n") for block in line_blocks(source, pieces))


def _better_hashes(values: list[Value], first: int) -> dict[int, str]:
    """For each hash of one entry, by its place, the best hash of the same file. Two of one kind are two files."""
    hashes = {place: values[place] for place in range(first, len(values)) if values[place].kind in HASH_LENGTHS}
    by_kind = {value.kind: value.value for value in hashes.values()}
    best = next((by_kind[kind] for kind in _BEST_HASHES if kind in by_kind), "")
    one_file = len(by_kind) == len(set(hashes.values()))
    return {place: best for place, value in hashes.items() if one_file and value.value != best}
