"""The HTTP side of the simulator: connections, and replies that arrive whole, in part, late or never."""

import select
import socket
import ssl
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NoReturn

from ioclake_pipelines.simulator.protocol import Reply

Respond = Callable[[str, str, dict[str, str]], Reply]
"""From method, target and headers."""

_POLL_SECONDS = 0.02


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, respond: Respond, tls: ssl.SSLContext | None = None, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise OSError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from error
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.respond = respond
        self.connections = 0
        self._open: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        # A kept-alive connection would otherwise go on being answered.
        for connection in self._open.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def server_bind(self) -> None:
        # HTTPServer's own would ask DNS for this machine's name.
        TCPServer.server_bind(self)

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections += 1
        self._open.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | ssl.SSLError):  # a client may leave at any moment
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.respond(self.command, self.path, {name.title(): v for name, v in self.headers.items()})
        if reply.delivery == "reset":
            self._reset()
        elif reply.held_midway or self._client_waits(reply):
            self._send(reply)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: a request line holds the key."""

    def _send(self, reply: Reply) -> None:
        self.send_response_only(reply.status)
        length = {} if reply.delivery in ("endless", "drip_body") else {"Content-Length": str(len(reply.body))}
        for name, value in ({"Content-Type": reply.content_type} | length | reply.headers).items():
            self.send_header(name, value)
        if reply.delivery == "drip_headers":
            self.flush_headers()
            self.wfile.write(b"X-Padding: ")
            self._pour(b"x", _POLL_SECONDS)
        self.end_headers()
        half = len(reply.body) // 2
        self.wfile.write(reply.body[:half])
        if reply.delivery == "cut_off":
            self.close_connection = True
        elif reply.delivery == "endless":
            self._pour(b" " * 65536, 0)
        elif reply.delivery == "drip_body":
            self._pour(b" ", _POLL_SECONDS)
        elif self._client_waits(reply):
            self.wfile.write(reply.body[half:])

    def _pour(self, data: bytes, pause: float) -> NoReturn:
        """Send this again and again. It ends with an error, when the client leaves."""
        while True:
            self.wfile.write(data)
            time.sleep(pause)

    def _client_waits(self, reply: Reply) -> bool:
        """Sit out the reply's hold. False if the connection ends first."""
        while reply.held_until and not reply.held_until.wait(_POLL_SECONDS):
            readable, _, _ = select.select([self.connection], [], [], 0)
            if readable and not self.connection.recv(1, socket.MSG_PEEK):
                self.close_connection = True
                return False
        return True

    def _reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()
        self.close_connection = True
