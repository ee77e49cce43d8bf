"""The token guard, on a real server in front of a small application. test_buttons.py has it in a browser."""

import socket
import threading

import pytest
import requests
import uvicorn
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ioclake.errors import UsageError
from ioclake_pipelines.ui.guard import Guard
from ioclake_pipelines.ui.server import lasting_token
from tests.lake import wait_for

TOKEN = "thé token+"


async def greet(websocket):
    await websocket.accept()
    await websocket.send_text("inside")
    await websocket.close()


@pytest.fixture(scope="module")
def address():
    page = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "POST"])
    app = Guard(Starlette(routes=[WebSocketRoute("/graphql", greet), page]), TOKEN)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_for(lambda: server.started)
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def signed_in(address):
    with requests.Session() as session:
        assert session.get(f"http://{address}/", params={"token": TOKEN}).text == "inside"
        yield session


def test_the_link_leaves_a_cookie_and_no_token_in_the_address(address):
    with requests.Session() as browser:
        page = browser.get(f"http://{address}/runs", params={"a": "b", "token": TOKEN}, headers={"Accept": "text/html"})
        assert (page.url, page.text) == (f"http://{address}/runs?a=b", "inside")
        assert "HttpOnly" in page.history[0].headers["Set-Cookie"]
        assert browser.post(f"http://{address}/graphql", headers={"Origin": f"http://{address}"}).text == "inside"


def test_nothing_is_served_without_the_token(address, signed_in):
    (cookie,) = signed_in.cookies.keys()
    for wrong in [
        {},
        {"params": {"token": ""}},
        {"params": {"token": "thé"}},
        {"headers": {"Authorization": "Bearer wrong"}},
        {"cookies": {cookie: "wrong"}},
    ]:
        for method, path in ("GET", "/"), ("GET", "/server_info"), ("POST", "/graphql"):
            reply = requests.request(method, f"http://{address}{path}", **wrong)
            assert (reply.status_code, "needs a token" in reply.text, dict(reply.cookies)) == (401, True, {})


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {"Host": "localhost:8080", "Origin": "http://localhost:8080"}, 200),
        ("/runs", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ("/", {"Host": "evil.example"}, 403),
        ("/", {"Host": "localhost.evil.example", "Origin": "http://localhost.evil.example"}, 403),
        ("/", {"Origin": "http://evil.example"}, 403),
        ("/", {"Origin": "http://127.0.0.1:1"}, 403),
        ("/", {"Origin": "null"}, 403),
        ("/", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("/graphql", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_a_foreign_host_or_page_is_refused_even_with_the_token(address, path, headers, status):
    assert requests.get(f"http://{address}{path}", {"token": TOKEN}, headers=headers).status_code == status


def test_a_websocket_needs_the_cookie_and_our_own_origin(address, signed_in):
    cookie = {"Cookie": "=".join(*signed_in.cookies.items())}
    url, own = f"ws://{address}/graphql", f"http://{address}"
    with connect(url, origin=own, additional_headers=cookie, proxy=None) as websocket:
        assert websocket.recv() == "inside"
    for origin, headers in (own, {}), ("http://evil.example", cookie):
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, origin=origin, additional_headers=headers, proxy=None)


def test_the_token_lasts_and_is_its_users_alone(tmp_path):
    assert lasting_token(tmp_path) == lasting_token(tmp_path) != ""
    (file,) = tmp_path.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    file.chmod(0o644)
    with pytest.raises(UsageError, match="Others may know the token"):
        lasting_token(tmp_path)
