"""A warehouse on S3 behind what companies put in front of it, configured in `.env` alone."""

import http.client
import os
import socket
import ssl
import threading
import uuid
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from ioclake.errors import UsageError
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
from tests.cluster.servers import BUCKET, s3_server
from tests.lake import Lake, ago, indicator

pytestmark = pytest.mark.system


class Gateway(BaseHTTPRequestHandler):
    """Passes requests on to S3, as a proxy or from below a path, under the strictest of rules that are met with."""

    protocol_version = "HTTP/1.1"

    def handle_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        path, listed = address.path.removeprefix(self.server.base), parse_qs(address.query).get("prefix", [""])[0]
        if any(
            name.lower().startswith(("x-amz-checksum", "x-amz-sdk-checksum", "x-amz-trailer")) for name in self.headers
        ):
            return self.refuse(400, "InvalidArgument")
        if not address.path.startswith(self.server.base) or not (path + "/" + listed).startswith(f"/{BUCKET}/team/"):
            return self.refuse(403, "AccessDenied")
        upstream = http.client.HTTPConnection(self.server.upstream)
        headers = {name: text for name, text in self.headers.items() if name not in ("Host", "Expect")}
        upstream.request(self.command, f"{path}?{address.query}", body, headers)
        reply = upstream.getresponse()
        if reply.status == 404:  # only those who may list the whole bucket are told so
            return self.refuse(403, "AccessDenied")
        return self.reply(reply.status, dict(reply.getheaders()), reply.read())

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_request

    def refuse(self, status, code):
        body = f"<Error><Code>{code}</Code></Error>".encode()
        self.reply(status, {"Content-Length": len(body)}, b"" if self.command == "HEAD" else body)

    def reply(self, status, headers, body):
        self.send_response_only(status)
        for name, text in (headers | {"Connection": "close"}).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    # Not SeaweedFS: it checks signatures, which cover the path that the gateway changes.
    with s3_server(tmp_path_factory.mktemp("s3"), seaweed=False) as variables:
        yield variables


@pytest.fixture
def gateway(moto):
    with ExitStack() as stack:

        def start(base="", authority=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Gateway))
            server.base, server.upstream = base, urlsplit(moto["AWS_ENDPOINT_URL"]).netloc
            if authority:
                context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
                authority.issue_cert("127.0.0.1").configure_cert(context)
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http{'s' * bool(authority)}://127.0.0.1:{server.server_port}{base}"

        yield start


@pytest.fixture
def dotenv(moto, tmp_path):
    def home(**variables):
        variables = moto | variables | {"IOCLAKE_HOME": f"s3://{BUCKET}/team/{uuid.uuid4().hex}"}
        (tmp_path / ".env").write_text("".join(f"{name}={text}\n" for name, text in variables.items()))
        settings = load_settings()
        assert os.environ["AWS_ENDPOINT_URL"].split("//")[1].startswith("127.0.0.1:")
        return settings.home

    plain = {name: text for name, text in os.environ.items() if not name.upper().endswith(("_PROXY", "_CA_BUNDLE"))}
    with mock.patch.dict(os.environ, plain, clear=True):
        yield home


def written_and_read(home):
    lake = Lake(home)
    lake.load(ago(1), [indicator("bad.example")])
    lake.publish()
    return lake.rows("SELECT value FROM indicators") == [("bad.example",)]


def test_an_endpoint_with_a_path(gateway, dotenv):
    assert written_and_read(dotenv(AWS_ENDPOINT_URL=gateway("/storage/v1")))


def test_a_server_that_only_the_proxy_reaches(gateway, dotenv):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert written_and_read(
            dotenv(AWS_ENDPOINT_URL=f"http://127.0.0.1:{deaf.getsockname()[1]}", HTTP_PROXY=gateway())
        )


@pytest.mark.parametrize("variable", ["AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority(gateway, dotenv, tmp_path, variable):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    assert written_and_read(dotenv(AWS_ENDPOINT_URL=gateway(authority=authority), **{variable: "ca.pem"}))


@pytest.mark.parametrize("bundle", [{}, {"AWS_CA_BUNDLE": "absent.pem"}])
def test_an_unknown_authority_is_named(gateway, dotenv, bundle):
    home = dotenv(AWS_ENDPOINT_URL=gateway(authority=trustme.CA()), AWS_MAX_ATTEMPTS=1, **bundle)
    with pytest.raises(UsageError, match=r"certificate of the S3 server .* AWS_CA_BUNDLE"):
        Warehouse.open(home)


def test_another_prefix_is_denied_and_not_taken_for_empty(gateway, dotenv):
    dotenv(AWS_ENDPOINT_URL=gateway())
    with pytest.raises(UsageError, match="denies access"):
        Warehouse.open(f"s3://{BUCKET}/others")
