"""A position in JSON text that arrives in pieces."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.objects import LENIENT, nesting_error

# Files joined with `cat` have a byte order mark in the middle.
_SPACE = re.compile("[ \t\r\n\ufeff]*+")
# This close to the end of the text, more text may turn an error, or a number, into something else.
_LONGEST_TOKEN = len("\\ud83d\\ude00")
_PART_OF_TOKEN = re.compile(rf"[\w\\.+-]{{0,{_LONGEST_TOKEN}}}\s*")
_LARGE = 1 << 20


class Cursor:
    def __init__(self, pieces: Iterable[str]) -> None:
        self.text = ""
        self.at = 0
        self._pieces = iter(pieces)
        self._ended = False
        self._dropped = 0
        self._dropped_lines = 0

    @property
    def offset(self) -> int:
        """Characters since the start."""
        return self._dropped + self.at

    def fill(self, wanted: int) -> None:
        """Hold at least this many characters ahead, or all that are left."""
        held = len(self.text) - self.at
        if held >= wanted or self._ended:
            return
        if "\n" in self.text:
            self._dropped_lines += self.text.count("\n", 0, self.at)
        self._dropped += self.at
        pieces = [self.text[self.at :]]
        while held < wanted and not self._ended:
            piece = next(self._pieces, None)
            self._ended = piece is None
            pieces.append(piece or "")
            held += len(pieces[-1])
        self.text, self.at = "".join(pieces), 0

    def peek(self) -> str:
        """Pass white space, and give the next character, or "" at the end."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or self._ended:
                return self.text[self.at : self.at + 1]
            self.fill(1)

    def take(self, expected: str) -> str:
        """Pass the next character, which must be one of these."""
        character = self.peek()
        if not character or character not in expected:
            raise self.broken("expecting " + " or ".join(map(repr, expected)), self.at)
        self.at += 1
        return character

    def held_value(self) -> tuple[Any, int] | None:
        """The next value and where it ends, without passing it. None where it needs more text than is held."""
        near_end = len(self.text) - _LONGEST_TOKEN
        try:
            value, end = LENIENT.raw_decode(self.text, self.at)
        except json.JSONDecodeError as error:
            unterminated = error.msg.startswith("Unterminated")
            if self._ended or not (unterminated or error.pos >= near_end):
                raise self.broken(error.msg, len(self.text) if unterminated else error.pos) from None
            return None
        except RecursionError:
            raise nesting_error() from None
        return (value, end) if self._ended or end < near_end else None

    def value(self) -> tuple[Any, str]:
        """Pass the next value, and give it with its text."""
        self.peek()
        while (found := self.held_value()) is None:
            held = len(self.text) - self.at
            check_size(held - _LONGEST_TOKEN)
            # Each attempt starts again, so double the text, and give a large value all that it may have at once.
            self.fill(1 + (2 * held if held < _LARGE else limits.MAX_OBJECT_CHARACTERS + _LONGEST_TOKEN))
        return found[0], self.pass_to(found[1])

    def pass_to(self, end: int) -> str:
        check_size(end - self.at)
        text, self.at = self.text[self.at : end], end
        return text

    def broken(self, problem: str, at: int) -> PackageError:
        line = self._dropped_lines + self.text.count("\n", 0, at) + 1
        where = f"line {line:,}, character {self._dropped + at + 1:,} of the file"
        if self._ended and _PART_OF_TOKEN.fullmatch(self.text, at):
            return PackageError(f"The JSON is truncated: it ends unfinished at {where}.")
        return PackageError(f"The JSON is broken at {where} ({problem.lower()}, at {self.text[at : at + 20]!r}).")


def check_size(characters: int) -> None:
    if characters > limits.MAX_OBJECT_CHARACTERS:
        raise PackageError(f"An object is longer than the limit of {limits.MAX_OBJECT_CHARACTERS:,} characters.")
