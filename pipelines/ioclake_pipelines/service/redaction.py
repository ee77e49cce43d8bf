"""Keeping the key and token out of everything that is shown, logged or stored."""

import json
import logging
import re
from urllib.parse import quote, quote_plus

_MASK = "[redacted]"
# A shorter one would also match ordinary words in answers, so it is masked only where it stands as a credential.
_DISTINCTIVE = 8
_HTTP_LOGGERS = ("urllib3.connectionpool", "urllib3.connection", "urllib3.response", "urllib3.util.retry")


class Redactor(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._patterns: set[str] = set()
        self._pattern = re.compile("(?!)")

    def add(self, secret: str) -> None:
        escaped = json.dumps(secret)[1:-1]
        once = {secret, quote(secret, safe=""), quote(secret), quote_plus(secret), escaped, escaped.replace("/", "\\/")}
        for spelling in once | {quote_plus(spelling) for spelling in once}:
            lead = "" if len(secret) >= _DISTINCTIVE else r"(?:(?<=apikey=)|(?<=Bearer ))"
            self._patterns.add(lead + re.escape(spelling))
        self._pattern = re.compile("|".join(sorted(self._patterns, key=len, reverse=True)))
        # urllib3 logs each request line, and the key is in the query string.
        for name in _HTTP_LOGGERS:
            logging.getLogger(name).addFilter(self)

    def text(self, text: str) -> str:
        return self._pattern.sub(_MASK, text)

    def data(self, data: bytes) -> bytes:
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args, record.exc_info = self.text(record.getMessage()), None, None
        return True


redact = Redactor()
