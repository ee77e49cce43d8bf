"""Mail as its reader sees it: quoted-printable and base64 text decoded, each line where it stood."""

import binascii
import quopri
import re
from contextlib import suppress

from ioclake.errors import UsageError
from ioclake.text import checked_encoding, decode

_ENCODING = re.compile(r"^Content-Transfer-Encoding:[ \t]*+(quoted-printable|base64)", re.IGNORECASE | re.MULTILINE)
_BOUNDARY = re.compile(r'boundary="?([^\s";]++)', re.IGNORECASE)
_HEADER = re.compile(r"From \S|[A-Za-z][\w-]*+:(?: |$)", re.MULTILINE)


def is_mail(head: str) -> bool:
    """Whether text starts as a message or a mailbox does."""
    return bool(_HEADER.match(head) and re.search(r"(?im)^(?:MIME-Version|Content-Transfer-Encoding):", head))


def decoded_mail(text: str) -> str:
    """The text with each encoded part decoded in its place. Text with no such part comes back as it is.

    Not the `email` package's tree of parts: people paste pieces of messages, and a hit needs its line's number.
    """
    if not _ENCODING.search(text):
        return text
    boundaries = {f"--{name}{end}" for name in _BOUNDARY.findall(text) for end in ("", "--")}
    lines: list[str] = []
    headers: list[str] = []
    body: list[str] | None = None
    for line in text.replace("\r\n", "\n").split("\n"):
        if body is not None and not (line.rstrip() in boundaries or re.fullmatch(r"From \S+ .*\d\d:\d\d.*", line)):
            body.append(line)
            continue
        if body is not None:
            lines += _decoded("\n".join(headers), body)
            headers, body = [], None
        lines.append(line)
        if line.strip():
            headers.append(line)
        elif any(map(_ENCODING.match, headers)):
            body = []
        else:
            headers = []
    return "\n".join(lines + _decoded("\n".join(headers), body or []))


def _decoded(headers: str, body: list[str]) -> list[str]:
    """As many lines as the body has. A line that was broken stands whole on its first."""
    from email import message_from_string

    if not body:
        return []
    # A boundary or a mailbox's separator may stand first.
    part = message_from_string(re.sub(r"\A(?:(?![\w-]++:).*+\n)*+", "", headers))
    encoding = None
    with suppress(UsageError, ValueError):
        encoding = checked_encoding(part.get_content_charset() or "")

    def text(data: bytes) -> str:
        return re.sub(r"[\r\n]", " ", decode(data, "utf-8" if data.isascii() and not encoding else encoding)[0])

    if part.get("Content-Transfer-Encoding", "").strip().lower() == "base64":
        if part.get_content_maintype() not in ("text", "message"):
            return [""] * len(body)
        with suppress(ValueError):
            return [text(binascii.a2b_base64("".join(body) + "=="))] + [""] * (len(body) - 1)
        return body
    lines, broken = [], []
    for number, line in enumerate(body, 1):
        broken.append(line.rstrip())
        if not broken[-1].endswith("=") or number == len(body):
            lines += [text(quopri.decodestring("\n".join(broken).encode(errors="replace")))] + [""] * (len(broken) - 1)
            broken = []
    return lines
