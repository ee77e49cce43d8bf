"""A webhook on loopback."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.loopback import served


@contextmanager
def webhook(status=200):
    """Yields its address and the list of the texts that it is sent."""
    texts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with served(Handler) as address:
        yield f"http://{address}/hook", texts
