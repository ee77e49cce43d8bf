from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.loopback import served


class Site:
    """A server on loopback. A page is text, or a function from the request to a status, headers and text."""

    def __init__(self):
        self.pages, self.requests = {}, []

    def handler(site):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                parts = urlsplit(self.path)
                self.query = dict(parse_qsl(parts.query))
                site.requests.append(self)
                page = site.pages.get(parts.path, lambda request: (404, {}, "Not found"))
                status, headers, body = page(self) if callable(page) else (200, {}, page)
                body = body if isinstance(body, bytes) else body.encode()
                self.send_response(status)
                for name, value in ({"Content-Length": str(len(body))} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        return Handler


def _site():
    site = Site()
    with served(site.handler()) as address:
        site.url = f"http://{address}"
        yield site


site = pytest.fixture(_site, name="site")
elsewhere = pytest.fixture(_site, name="elsewhere")


@pytest.fixture
def lake(lake):
    return lake.configure(backoff_seconds=0.001)
