"""The ways in which the simulator can be told to fail."""

import hashlib
import io
import json
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from ioclake_pipelines.simulator.package_faults import PACKAGE_FAULTS
from ioclake_pipelines.simulator.protocol import FEEDS, PATHS, CodesIn, Delivery, Refusal, Reply, Request

_REFUSALS = {
    "server_error": Refusal(500, "System error"),
    "in_progress": Refusal(202, " In Progress"),
    "no_data": Refusal(404, "No Report Found"),
    "bad_parameter": Refusal(400, "Invalid parameter:resource"),
    "error_envelope": Refusal(500, "System error", codes_in="body"),
    "unpublished": Refusal(404, "No Report Found", codes_in="body"),
}
_DELIVERIES: dict[str, Delivery] = {name: name for name in ("cut_off", "endless", "drip_headers", "drip_body")}
_OF_QUERIES = ("partial", "echo_key_in_answer", "large_answer")
_OPTIONS = {
    "refuse": {"code", "text"},
    "rate_limit": {"retry_after"},
    "redirect": {"location", "status"},
    "stall": {"midway"},
    "thin_package": {"share"},
    "large_answer": {"size"},
}
_NAMES = {*_REFUSALS, *PACKAGE_FAULTS, *_OF_QUERIES, *_OPTIONS, *_DELIVERIES, "html", "reset", "echo_key"}
_PARTIAL = "Success. It can only return the data before {} in this query because of the daily quotas limitation."
_PAGE = b"<!DOCTYPE html><html><head><title>Maintenance</title></head><body>Back soon.</body></html>"


@dataclass
class Fault:
    name: str
    api: str | None
    subject: str | date | None
    times: int | None
    options: dict[str, Any]
    healed: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        if self.name not in _NAMES or self.api not in (None, *PATHS.values()):
            raise ValueError(f"There is no fault {self.name!r} for the API {self.api!r}.")
        if unknown := self.options.keys() - _OPTIONS.get(self.name, set()):
            raise ValueError(f"The fault {self.name!r} has no option {', '.join(sorted(unknown))}.")

    def strikes(self, request: Request) -> bool:
        return (
            self.times != 0
            and self.api in (None, request.api)
            and self.subject in (None, request.subject)
            and self.name not in (_OF_QUERIES if request.api in FEEDS else PACKAGE_FAULTS)
        )

    def reply(self, request: Request, healthy: Callable[[], Reply], codes_in: CodesIn) -> Reply:
        if self.name in _REFUSALS:
            return _REFUSALS[self.name].reply(codes_in)
        match self.name:
            case "refuse":
                return Refusal(self.options["code"], self.options["text"]).reply(codes_in)
            case "rate_limit":
                headers = {"Retry-After": str(self.options["retry_after"])} if "retry_after" in self.options else {}
                return Refusal(429, "Request rate limitation", headers).reply(codes_in)
            case "html":
                return Reply(_PAGE, content_type="text/html")
            case "reset":
                return Reply(b"", delivery="reset")
            case "redirect":
                location = _location(request, self.options.get("location", ""))
                return Reply(b"", self.options.get("status", 307), headers={"Location": location})
            case "echo_key":
                echo = _quoted(request)
                return Refusal(500, f"Cannot handle {echo}", {"X-Request": echo}).reply(codes_in)
        return self._spoiled(request, healthy(), codes_in)

    def _spoiled(self, request: Request, reply: Reply, codes_in: CodesIn) -> Reply:
        if self.name in _DELIVERIES:
            return replace(reply, delivery=_DELIVERIES[self.name])
        if self.name == "stall":
            return replace(reply, held_until=self.healed, held_midway=self.options.get("midway", False))
        if self.name in PACKAGE_FAULTS:
            if reply.content_type != "application/zip":
                return reply
            assert isinstance(request.subject, date)
            with zipfile.ZipFile(io.BytesIO(reply.body)) as archive:
                package = FEEDS[request.api], request.subject, archive.read(archive.infolist()[0])
            return replace(reply, body=PACKAGE_FAULTS[self.name](*package, **self.options))
        body = json.loads(reply.body)
        data = body.get("data", body)
        if self.name == "partial":
            for section in [name for name in data if name not in ("response_code", "msg")][2:]:
                del data[section]
            return Refusal(206, _PARTIAL.format(request.subject)).reply(codes_in, body)
        if self.name == "large_answer":
            data["strings"] = _strings(request, self.options.get("size", 4_000_000) - len(reply.body))
            return replace(reply, body=json.dumps(body).encode())
        data["request"] = _quoted(request)
        # A documented field too, so that the key would reach a table.
        if request.api == "url" and "details" in data:
            data["details"]["headers"]["Referer"] = request.target
        elif request.api == "file" and "summary" in data:
            data["summary"]["file_name"] = request.params["apikey"]
        return replace(reply, body=json.dumps(body).encode())


def _quoted(request: Request) -> str:
    return f"{request.method} {request.target} HTTP/1.1; Authorization: {request.headers.get('Authorization', '')}"


def _location(request: Request, location: str) -> str:
    """The location with the request's query string and, unless it has its own, the request's path."""
    sent, to = urlsplit(request.target), urlsplit(location)
    return to._replace(path=to.path or sent.path, query="&".join(filter(None, (to.query, sent.query)))).geturl()


def _strings(request: Request, size: int) -> dict[str, list[str]]:
    """A file's printable strings, of about this many bytes. They differ, so they compress no better than real ones."""
    digits = hashlib.shake_128(str(request.subject).encode()).hexdigest(max(size, 0) * 4 // 9)
    return {"pcap": [digits[start : start + 32] for start in range(0, len(digits), 32)]}
