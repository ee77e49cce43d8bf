"""Connections that keep one deadline for a whole request, and that tell whether it was sent. requests does neither."""

import http.client
import io
import socket
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection


@dataclass
class Exchange:
    """One request and its response."""

    deadline: float
    """By the monotonic clock."""
    sent: bool = False
    """The connection was made, through any proxy and TLS, so the service may have the request."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


_current: ContextVar[Exchange] = ContextVar("exchange")


def start_exchange(seconds: float) -> Exchange:
    """Give this thread's next request so long."""
    _current.set(exchange := Exchange(time.monotonic() + seconds))
    return exchange


class _DeadlineReader(io.RawIOBase):
    """A socket's timeout holds for one read, so a byte now and then would keep a request alive for ever."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._socket, self._raw = sock, raw
        self._exchange, self._timeout = _current.get(), sock.gettimeout()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := self._exchange.seconds_left) <= 0:
            raise TimeoutError
        self._socket.settimeout(min(left, self._timeout or left))
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()))


class _Watched(HTTPConnection):
    response_class = _Response

    def request(self, *arguments: Any, **options: Any) -> None:
        if self.is_closed:
            self.connect()
        _current.get().sent = True
        super().request(*arguments, **options)


@cache
def _watched(connection: type) -> type:
    """Plain, TLS and SOCKS pools each have a class of connection."""
    return type(connection.__name__, (_Watched, connection), {})


class _Adapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = _watched(type(pool).ConnectionCls)
        return pool


class DeadlineSession(requests.Session):
    """Call `start_exchange` before each request."""

    def __init__(self, connections: int = 1) -> None:
        super().__init__()
        self.headers["User-Agent"] = f"ioclake/{version('ioclake')}"
        for scheme in ("http://", "https://"):
            self.mount(scheme, _Adapter(pool_maxsize=connections))

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are the caller's to judge: requests would parse the address, and raise it, key and all."""
