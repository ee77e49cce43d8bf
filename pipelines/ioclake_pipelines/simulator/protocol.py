"""Requests and replies, as the simulated service sees them.

Its paths, parameters and texts are written from the vendor's OpenAPI files, and never taken from the client.
"""

import json
import threading
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

PATHS = {
    "/v2/feeds/stix/hash": "hash_feed",
    "/v2/feeds/stix/url": "url_feed",
    "/v2/file/query": "file",
    "/v2/url/query": "url",
    "/v2/domain/query": "domain",
    "/v2/ip/query": "ip_v2",
    "/v1/ip/query": "ip_v1",
    "/v1/community/ip": "ip_community",
}
FEEDS = {"hash_feed": "hash", "url_feed": "url"}
WINDOW_DAYS = 90

CodesIn = Literal["both", "status", "body"]
Delivery = Literal["whole", "cut_off", "reset", "endless", "drip_headers", "drip_body"]


@dataclass(frozen=True)
class Request:
    api: str
    """One of the values of `PATHS`, or `unknown`."""
    subject: str | date | None
    """The value asked about or the day asked for. None where there is no value, or the day is malformed."""
    params: dict[str, str]
    headers: dict[str, str]
    at: float
    """The monotonic time of arrival."""
    method: str
    target: str
    """The path and query string as sent."""


@dataclass(frozen=True)
class Reply:
    body: bytes
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    delivery: Delivery = "whole"
    held_until: threading.Event | None = None
    held_midway: bool = False
    """The hold comes after half of the body, not before the status line."""


class Refusal(Exception):
    """The service declines a request. `codes_in` fixes where the code shows, whatever the simulator's switch says."""

    def __init__(
        self, code: int, message: str, headers: dict[str, str] | None = None, codes_in: CodesIn | None = None
    ) -> None:
        super().__init__(message)
        self.code, self.message, self.headers, self.codes_in = code, message, headers or {}, codes_in

    def reply(self, codes_in: CodesIn, content: dict[str, object] | None = None) -> Reply:
        codes_in = self.codes_in or codes_in
        body = (content or {}) | {"response_code": self.code, "msg": self.message}
        if codes_in == "status":
            del body["response_code"]
        return Reply(json.dumps(body).encode(), 200 if codes_in == "body" else self.code, headers=self.headers)
