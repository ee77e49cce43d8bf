"""Everything that ioclake assumes about the service, beside the paths and parameters in ioclake/sources/endpoints.py.

None of it has been tried against the live service. The reference leaves out most parameter names and all error codes.
docs/service.md lists where each assumption comes from, and `ioclake doctor` tests them with a real key.
"""

import json
import re
from datetime import date
from typing import Any

from ioclake.errors import UsageError
from ioclake.quota.ledger import Outcome
from ioclake.settings import Settings, variable
from ioclake.sources.endpoints import APIS
from ioclake.sources.feeds import Feed

_CODES = {
    200: Outcome.ANSWERED,
    206: Outcome.ANSWERED,
    202: Outcome.IN_PROGRESS,
    204: Outcome.NO_DATA,
    404: Outcome.NO_DATA,
    400: Outcome.REFUSED,
    414: Outcome.REFUSED,
    401: Outcome.BAD_KEY,
    429: Outcome.RATE_LIMITED,
}
# The codes of these two are unknown, and may be those of a rate limit and a bad key.
_MESSAGES = (
    (re.compile(r"\bdaily quota|\bquotas limit", re.IGNORECASE), Outcome.QUOTA_SPENT),
    (re.compile(r"\bno access to api", re.IGNORECASE), Outcome.NO_ACCESS),
)


def feed_request(settings: Settings, feed: Feed, day: date) -> tuple[str, dict[str, str]]:
    return f"/v2/feeds/stix/{feed}", {settings.feed_date_parameter: f"{day:%Y%m%d}"}


def query_parameters(settings: Settings, api: str, value: str, key: str) -> dict[str, str]:
    return {"apikey": key, APIS[api].value_parameter: value, **selectors(settings, api)}


def selectors(settings: Settings, api: str) -> dict[str, str]:
    """Checked here, because the service would answer a wrong one by refusing every value."""
    parameters = {}
    for parameter, field, allowed, all_by_default in APIS[api].selectors:
        chosen = getattr(settings, field) or (allowed.split() if all_by_default else ())
        chosen = (chosen,) if isinstance(chosen, str) else chosen
        if wrong := [name for name in chosen if name not in allowed.split()]:
            raise UsageError(f"{variable(field)} cannot hold {wrong[0]!r}. Choose from: {', '.join(allowed.split())}.")
        if chosen:
            parameters[parameter] = ",".join(chosen)
    return parameters


def classify(status: int, body: bytes) -> tuple[Outcome, str]:
    """What a response means, and words for it. A failure's code may be the HTTP status, in the body, or both."""
    envelope = _envelope(body)
    if envelope is None:
        page = body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        words = f"{'an HTML page' if page else 'a body that is no JSON object' if body else 'no body'}, HTTP {status}"
        if status in (200, 206):
            return Outcome.FAILED if page else Outcome.UNREADABLE, words
        # A proxy's own 404 or 400, or a wrong base URL's, says nothing about the value.
        return Outcome.FAILED if body.strip() and status in (400, 404) else _CODES.get(status, Outcome.FAILED), words
    text = str(envelope.get("msg") or envelope.get("verbose_msg") or "")[:300]
    stated = str(envelope.get("response_code"))
    code = int(stated) if re.fullmatch(r"-?[0-9]{1,9}", stated) else 200
    if code == 200 or (code not in _CODES and status not in (200, 206)):
        code = status
    words = f"{text!r}, code {code}" if text else f"code {code}"
    outcome = next((named for pattern, named in _MESSAGES if pattern.search(text)), _CODES.get(code, Outcome.FAILED))
    if outcome == Outcome.ANSWERED and not any(isinstance(part, dict | list) and part for part in envelope.values()):
        empty = "response_code" in envelope and not envelope.get("data")
        return Outcome.NO_DATA if empty else Outcome.UNREADABLE, words
    return outcome, words


def _envelope(body: bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(body.decode(json.detect_encoding(body), errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
