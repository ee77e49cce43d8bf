"""A synthetic company's proxy log, as Squid writes it."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from random import Random

_SITES = ("www.example.com", "intranet.example.org", "docs.example.net", "mail.example.com")
_DAYS_BEFORE_LISTING = 4


def proxy_log(visited: Sequence[tuple[str, date]]) -> str:
    """Ordinary requests, among which two clients fetch each URL some days before the day on which it was listed."""
    random = Random(0)
    requests = []
    for url, listed in visited:
        morning = datetime.combine(listed - timedelta(days=_DAYS_BEFORE_LISTING), time(8), UTC).timestamp()
        pages = [f"http://{random.choice(_SITES)}/page/{random.randrange(500)}" for _ in range(100)]
        requests += [(morning + random.uniform(0, 30_000), page) for page in (*pages, url, url)]
    return "".join(
        f"{at:.3f} {random.randrange(20, 900):6} 10.20.0.{random.randrange(11, 60)} TCP_MISS/200 "
        f"{random.randrange(400, 90_000)} GET {url} - HIER_DIRECT/- -\n"
        for at, url in sorted(requests)
    )
