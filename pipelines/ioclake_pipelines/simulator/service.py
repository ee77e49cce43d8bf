"""The simulated service: who may ask, how often, and what each request gets."""

import json
import math
import re
import ssl
import threading
import time
from collections import Counter
from dataclasses import replace
from datetime import date, datetime, timedelta
from email.utils import format_datetime
from typing import Any, Literal, Self
from urllib.parse import parse_qsl

from ioclake import calendar
from ioclake_pipelines.simulator.faults import Fault
from ioclake_pipelines.simulator.packages import bundle, zipped
from ioclake_pipelines.simulator.protocol import FEEDS, PATHS, WINDOW_DAYS, CodesIn, Refusal, Reply, Request
from ioclake_pipelines.simulator.queries import answer, has_data
from ioclake_pipelines.simulator.server import Server
from ioclake_pipelines.simulator.world import World


class Simulator:
    """Serves all eight endpoints on loopback inside a `with` block. Its switches may be changed while it runs."""

    url: str

    def __init__(
        self,
        seed: int = 0,
        per_day: int = 150,
        api_key: str = "simulated-key-5f1c9a7e3b2d48c6a0e4d7b19c83f265",
        feed_token: str | None = None,
        tls: ssl.SSLContext | None = None,
        port: int = 0,
    ) -> None:
        self.per_day = per_day
        """Roughly how many indicators a package has."""
        self.api_key = api_key
        self.feed_token = feed_token or api_key
        self.requests: list[Request] = []
        """Every request, in order of arrival."""
        self.latency = 0.0
        self.quotas: dict[str, int] = {}
        """Requests a UTC day, by API, counting those made before the quota was set."""
        self.no_access: set[str] = set()
        self.codes_in: CodesIn = "both"
        """Whether a failure's code is the HTTP status, the body's `response_code`, or both."""
        self.layout: Literal["examples", "schemas"] = "examples"
        """The contract's example answers and its schemas disagree on where sections stand, and on what a label is."""
        self.date_parameter = "time"
        self.clock_offset = timedelta()
        """How far the service's clock is ahead of this machine's. It decides `Date`, the window and the quotas."""
        self.no_data_share = 0.03
        self.packages: dict[tuple[str, date], bytes] = {}
        """Bodies to serve in place of the synthetic ones, by feed and day."""
        self.answers: dict[tuple[str, str], dict[str, Any] | bytes] = {}
        """Bodies to serve, under HTTP 200, in place of the synthetic ones, by API and value."""
        self._world, self._tls, self._port = World(seed), tls, port
        self._lock = threading.Lock()
        self._faults: list[Fault] = []
        self._spent: Counter[tuple[str, date]] = Counter()

    def __enter__(self) -> Self:
        self._server = Server(self._respond, self._tls, self._port)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_address[1]}"
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def connections(self) -> int:
        """How many TCP connections have been accepted."""
        return self._server.connections

    def knows(self, url: str) -> bool:
        """Whether a query about this URL gets a report, and not "no data"."""
        return has_data(self._world, url, self.no_data_share)

    def count(self, api: str | None = None) -> int:
        with self._lock:
            return sum(api in (None, request.api) for request in self.requests)

    def fail(
        self,
        fault: str,
        api: str | None = None,
        subject: str | date | None = None,
        times: int | None = None,
        **options: object,
    ) -> None:
        """Fail requests that would be admitted. None means any, or for ever. The earliest fault that fits is used."""
        with self._lock:
            self._faults.append(Fault(fault, api, subject, times, options))

    def heal(self) -> None:
        """End every fault. Stalled replies go on."""
        with self._lock:
            while self._faults:
                self._faults.pop().healed.set()

    def _respond(self, method: str, target: str, headers: dict[str, str]) -> Reply:
        path, _, query = target.partition("?")
        api, params = PATHS.get(path, "unknown"), dict(parse_qsl(query, keep_blank_values=True))
        subject = self._day(params) if api in FEEDS else params.get("url" if api == "url" else "resource")
        try:
            with self._lock:
                request = Request(api, subject, params, headers, time.monotonic(), method, target)
                self.requests.append(request)
                self._authorize(request)
                self._charge(request)
                fault = self._take_fault(request)
        except Refusal as refusal:
            reply = refusal.reply(self.codes_in)
        else:
            reply = fault.reply(request, lambda: self._serve(request), self.codes_in) if fault else self._serve(request)
        time.sleep(max(0, request.at + self.latency - time.monotonic()))
        return replace(reply, headers={"Date": format_datetime(self._now(), usegmt=True)} | reply.headers)

    def _now(self) -> datetime:
        return calendar.now() + self.clock_offset

    def _day(self, params: dict[str, str]) -> date | None:
        text = params.get(self.date_parameter)
        if text is None:
            return self._now().date() - timedelta(1)
        try:
            return date.fromisoformat(text) if re.fullmatch(r"\d{8}", text) else None
        except ValueError:
            return None

    def _authorize(self, request: Request) -> None:
        if request.api == "unknown":
            raise Refusal(404, "Not found", codes_in="both")
        if request.method != ("GET" if request.api in FEEDS else "POST"):
            raise Refusal(405, "Invalid API method")
        if request.api in FEEDS:
            if request.headers.get("Authorization") != f"Bearer {self.feed_token}":
                raise Refusal(401, "Invalid API key")
        elif not request.params.get("apikey"):
            raise Refusal(400, "Required:apikey")
        elif request.params["apikey"] != self.api_key:
            raise Refusal(401, "Invalid API key")
        if request.api in self.no_access:
            raise Refusal(401, "No access to the API")

    def _charge(self, request: Request) -> None:
        account = (request.api, self._now().date())
        if self._spent[account] >= self.quotas.get(request.api, math.inf):
            raise Refusal(429, "Beyond daily quotas limitation")
        self._spent[account] += 1

    def _take_fault(self, request: Request) -> Fault | None:
        fault = next((fault for fault in self._faults if fault.strikes(request)), None)
        if fault and fault.times:
            fault.times -= 1
        return fault

    def _serve(self, request: Request) -> Reply:
        try:
            if request.api in FEEDS:
                return Reply(self._package(FEEDS[request.api], request.subject), content_type="application/zip")
            body = self.answers.get((request.api, str(request.subject)))
            if body is None:
                body = answer(self._world, request, self.layout, self.no_data_share)
            return Reply(body if isinstance(body, bytes) else json.dumps(body).encode())
        except Refusal as refusal:
            return refusal.reply(self.codes_in)

    def _package(self, feed: str, day: object) -> bytes:
        if not (isinstance(day, date) and 0 < (self._now().date() - day).days <= WINDOW_DAYS):
            # The contract names no reply for a day that it lacks. This is the nearest of those that it allows a feed.
            raise Refusal(400, f"Invalid parameter:{self.date_parameter}")
        if (feed, day) in self.packages:
            return self.packages[feed, day]
        return zipped(feed, day, bundle(self._world, feed, day, self.per_day))
