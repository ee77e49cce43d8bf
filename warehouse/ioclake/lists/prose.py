"""A report's text, Markdown or HTML: which of the values in it are indicators, and which only sources and names."""

import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from ipaddress import ip_address

from ioclake.lists import names
from ioclake.lists.cells import are_file_names, group_of, is_defanged, texts_in, value_of
from ioclake.lists.details import marking
from ioclake.lists.entries import Account, Details, Entry
from ioclake.observables.extract import mentions
from ioclake.observables.unwrap import unwrap

_MARKDOWN_LINK = re.compile(r"\[((?:[^\[\]]|\[[.:]\]){0,300})\]\(https?://[^\s)]*\)|^\[[^\]]+\]:? https?://\S+")
_RULER = re.compile(r"[|\s:=-]+")
_OTHER_HASH = re.compile(r"imp(?:ort)?.?hash|authentihash|ja[34]|jarm|hassh|cert|thumbprint|fingerprint|serial", re.I)
_FILE_HASH = re.compile(r"\b(?:file|sample|payload|dropper|loader|binary)\b|[.;] ", re.IGNORECASE)
_CITED = re.compile(
    r"\b(?:see|source|references?|read more|details|published|report|blog|visit|contact)\b\W*(?:\w+\W+){0,2}$", re.I
)
_BLOCKS = frozenset({"p", "div", "br", "li", "tr", "pre", "table", "title", "h1", "h2", "h3", "h4", "h5", "h6"})


def read_prose(lines: Sequence[str], account: Account, *, beside_others: bool) -> Iterator[Entry]:
    """An author who defangs indicators leaves other links and names as they are. So does a list's README."""
    text = "\n".join(lines)
    details = Details(tlp=marking(text), pap=marking(text, "pap"))
    found = [(*one, _was_defanged(one[1], lines[one[0] - 1])) for one in _candidates(lines)]
    defangs = beside_others or any(defanged for *_, defanged in found)
    taken = passed = 0
    for number, written, alone, doubt, defanged in found:
        group = group_of(written)
        if not doubt and defangs and (group == "url" or (group == "domain" and not alone)):
            doubt = "it is not defanged, as indicators in a report are"
        if doubt and not defanged:
            passed += 1
            account.reject(number, f"untracked: {doubt}", written)
        else:
            taken += 1
            yield Entry(number, [written], details)
    if taken:
        others = f" Passed over {passed:,} that seem to be links, names or other hashes." if passed else ""
        account.notes.append(f"Read {account.name} as prose, and took the values in it.{others}")
    else:
        account.doubts.append(f"{account.name} is text with no hash, URL, domain or address that is an indicator.")


def _was_defanged(text: str, line: str) -> bool:
    """Unwrapping the line may have undone it, and then the line does not have the value's scheme and host."""
    head = re.split(r"(?<![:/])/", text, maxsplit=1)[0]
    return is_defanged(text) or (group_of(text) != "hash" and len(line) < 100_000 and head not in line)


def _candidates(lines: Sequence[str]) -> Iterator[tuple[int, str, bool, str]]:
    """Each value: its line, its text, whether it stands alone, and why it may be no indicator."""
    heading = ""
    header: list[str] = []
    for number, line in enumerate(lines, 1):
        line = _MARKDOWN_LINK.sub(lambda link: link[1] or "", unwrap(line.strip())).replace("**", "")
        if _RULER.fullmatch(line) or line.startswith("```"):
            continue
        cells = [cell.strip() for cell in line.strip("|").split("|")] if line.startswith("|") else [line]
        values = [list(_in_text(cell.replace("\\[", "[").replace("\\]", "]"))) for cell in cells]
        if not line.startswith("|"):
            header = []
            if line and not values[0] and len(line.split()) <= 6 and not line.endswith("."):
                heading = line.strip("#=*: ")
        elif not header and not any(values):
            header = cells
        untracked = len(cells) > 1 and next((one for one in cells[:2] if names.stated_type(one) == "untracked"), "")
        has_hash = len(cells) > 1 and any(one[1] == "hash" for in_cell in values for one in in_cell)
        for index, in_cell in enumerate(values):
            above = header[index] if index < len(header) else heading
            for written, group, alone, doubt in in_cell:
                rules_out = names.is_lookalike if header and alone else names.rules_out
                if rules_out(above, group) and (alone or header or group == "url"):
                    doubt = f"it stands under {above!r}"
                elif group == "domain" and has_hash and not names.named_group(above):
                    doubt = "it may be the name of the file beside it"
                yield number, written, alone, f"its type is {untracked}" if untracked else doubt


def _in_text(text: str) -> Iterator[tuple[str, str, bool, str]]:
    whole = texts_in(text[:4000])
    if whole and all(map(group_of, whole)) and len(text.split()) <= len(whole) + 2 and not text.endswith("."):
        for written in whole:
            group = group_of(written) or ""
            yield written, group, True, _doubt(written, group, "", text.partition(written)[2])
        return
    # In windows, so that a very long line does not take quadratic time.
    for window in re.findall(r"\S.{0,2000}\S*", text):
        observed = list(dict.fromkeys(mention[0].observed for mention in mentions(window)))
        urls = [one for one in observed if "/" in one]
        for one in observed:
            before, _, after = window.partition(one)
            is_part = window.count(one) <= sum(one in url for url in urls if url != one)
            if is_part or before.endswith(("@", "[@]", "[at]")) or after.startswith(("@", "[@]", "[at]")):
                continue
            for written in texts_in(one):
                if found := group_of(written):
                    yield written, found, False, _doubt(written, found, before[-80:], after)


def _doubt(written: str, group: str, before: str, after: str) -> str:
    if group == "hash":
        about = _FILE_HASH.split(re.split(r"[0-9a-fA-F]{32}", before)[-1])[-1] + " " + re.split(r"[.,;)]", after)[0]
        other = _OTHER_HASH.search(about if after.lstrip().startswith("(") else about[: len(before)].rpartition(" ")[0])
        return "it is not a file's hash" if other else ""
    if group == "address":
        address = ip_address(value_of(written).value.partition("/")[0])
        own = (
            address.is_loopback
            or address.is_unspecified
            or re.match(r"10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.", written)
        )
        return "it is a private address" if own else ""
    if group == "domain" and (are_file_names([written]) or not written.rpartition(".")[2].islower()):
        return "it may be the name of a file or a program"
    return "it is cited as a source" if _CITED.search(before) else ""


class _Page(HTMLParser):
    """The text that a reader sees, with each row of a table written as Markdown writes it."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = self._in_row = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden = tag in ("script", "style")
        if tag in ("td", "th"):
            self.pieces.append("| ")
        elif tag in _BLOCKS:
            self.pieces.append(" " if self._in_row and tag != "tr" else "\n")
        self._in_row |= tag == "tr"

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self._in_row &= tag not in ("tr", "table")
        if tag in _BLOCKS and tag != "tr":
            self.pieces.append(" " if self._in_row else "\n")

    def handle_data(self, data: str) -> None:
        in_table = self._in_row or (self.lasttag in ("td", "th", "tr") and not data.strip())
        if not self._hidden:
            self.pieces.append(re.sub(r"\s", " ", data) if in_table else data)


def page_lines(html: str) -> list[str]:
    page = _Page()
    page.feed(html)
    page.close()
    return "".join(page.pieces).splitlines()
