"""The service's contract, beside the paths and parameters in ioclake/sources/endpoints.py: what each reply means.

The names and texts are those of the vendor's OpenAPI files. None of it has been tried against the live service.
docs/service.md says what is still assumed, and `ioclake doctor` tests that with a real key.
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
_NO_REPORT_ACCESS = "no access to the file report"
# One code covers several causes, which only the text tells apart. The first that fits is taken.
_TEXTS = (
    (r"\b(daily|monthly|total) quota|\bquotas limit", Outcome.QUOTA_SPENT),
    (r"\brate limitation", Outcome.RATE_LIMITED),
    # These two may concern one value. A run of them is checked, like any run of replies without an answer.
    (_NO_REPORT_ACCESS, Outcome.REFUSED),
    (r"url download fail", Outcome.NO_DATA),
    (r"\bno access to\b", Outcome.NO_ACCESS),
)
_KEY_REMEDIES = {
    "access ip": "This machine's address is not bound to the key. Bind it in your account with the vendor.",
    "expired": "The key has expired. Have the vendor renew it, or put a new one in {}.",
    "key status": "The key is disabled. Enable it in your account with the vendor, or put another in {}.",
    "account status": "The account is not active. Ask the vendor to restore it.",
    "invalid api key": "The service does not know the key. Check {} for a slip in copying.",
    "": "Check {}, and that this machine's address is bound to it.",
}
_QUOTA_RENEWALS = {
    "daily": "It is tried again tomorrow.",
    "monthly": "It renews next month, unless the vendor raises it sooner.",
    "total": "It does not renew by itself: ask the vendor for more.",
}
_PARAMETER = re.compile(r"(?:no access to|invalid parameter|required) ?: ?\{?([\w/]+)", re.IGNORECASE)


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
    outcome = _CODES.get(code, Outcome.FAILED)
    # A partial answer names the quota that cut it short, but it is an answer.
    if outcome == Outcome.ANSWERED and any(isinstance(part, dict | list) and part for part in envelope.values()):
        return outcome, words
    if named := next((named for pattern, named in _TEXTS if re.search(pattern, text, re.IGNORECASE)), None):
        return named, words
    if outcome == Outcome.ANSWERED:
        empty = "response_code" in envelope and not envelope.get("data")
        return Outcome.NO_DATA if empty else Outcome.UNREADABLE, words
    return Outcome.FAILED if request_remedy(words) else outcome, words


def named_parameter(words: str) -> str | None:
    """The parameter that a refusal names."""
    return found[1] if (found := _PARAMETER.search(words)) else None


def denies_report(words: str) -> bool:
    return _NO_REPORT_ACCESS in words.lower()


def key_remedy(words: str, field: str) -> str:
    """The cause of a refused key, and what to do. `field` is the setting that holds the key."""
    return next(text for cause, text in _KEY_REMEDIES.items() if cause in words.lower()).format(variable(field))


def spent_quota(words: str, what: str) -> str:
    period = next((period for period in _QUOTA_RENEWALS if period in words.lower()), None)
    quota = f"{period} quota" if period else "quota"
    return f"The service's {quota} for {what} is spent. {_QUOTA_RENEWALS[period or 'daily']}"


def request_remedy(words: str) -> str | None:
    """What to do, if a refusal is about the form of our request, so that every value would get the same."""
    if re.search(r"invalid api method|required ?:|code 405$", words, re.IGNORECASE):
        return "Check IOCLAKE_BASE_URL, and any proxy. If they are right, a parameter's name is probably wrong."
    if setting := setting_of(words):
        return f"Change {setting}."
    return None


def setting_of(words: str) -> str | None:
    """The setting that fills the parameter, or chooses the section, that a refusal names."""
    name = named_parameter(words)
    selectors = [one for api in APIS.values() for one in api.selectors]
    fields = {one.setting for one in selectors if name in (one.parameter, *one.allowed.split())}
    return " or ".join(map(variable, sorted(fields))) or None


def _envelope(body: bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(body.decode(json.detect_encoding(body), errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
