"""A company's proxy on loopback. It tunnels to one address only."""

import select
import socket
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.loopback import served


@contextmanager
def proxy_to(url, authorization=None):
    """Yields its host and port, and the list of the request lines that it sees."""
    seen, target = [], urlsplit(url)

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.append(f"{self.command} {self.path}")
            allowed = self.headers.get("Proxy-Authorization") == authorization and self.path == target.netloc
            self.send_response(200 if allowed else 407)
            self.send_header("Content-Length", "0")
            self.end_headers()
            if allowed:
                with socket.create_connection((target.hostname, target.port)) as service, suppress(OSError):
                    relay({self.connection: service, service: self.connection})

        do_POST = do_CONNECT

        def log_message(self, *_):
            pass

    with served(Handler) as address:
        yield address, seen


def relay(peers):
    while True:
        for source in select.select(list(peers), [], [])[0]:
            if not (data := source.recv(65536)):
                return
            peers[source].sendall(data)
