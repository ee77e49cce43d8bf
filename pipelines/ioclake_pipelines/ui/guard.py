"""Letting only the holder of a token into the UI, as Jupyter does. Whoever gets in can launch runs."""

import hmac
import re
from functools import partial

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Any port, since an SSH tunnel may have another. Any other name may be an attacker's, pointed at this machine.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_COOKIE_SECONDS = 365 * 86400
_ASK_FOR_TOKEN = """<!doctype html><title>ioclake</title>
<p>This page needs a token. Open the link that <code>ioclake ui</code> printed, or enter IOCLAKE_UI_TOKEN here.
<form><input type="password" name="token" aria-label="Token" autofocus> <button>Open</button></form>
"""


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token
        # Cookies ignore ports, so the name keeps two warehouses' UIs apart.
        self._cookie_name = f"ioclake-{hmac.digest(token.encode(), b'name', 'sha256').hex()[:8]}"
        self._cookie = hmac.digest(token.encode(), b"cookie", "sha256").hex()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, answer = HTTPConnection(scope), self._app
        if _is_foreign(request):
            answer = PlainTextResponse("The UI answers only its own pages, at 127.0.0.1 or localhost.", 403)
        elif _same(request.query_params.get("token", ""), self._token):
            send = partial(self._send_with_cookie, send)
            if scope.get("method") == "GET" and "text/html" in request.headers.get("accept", ""):
                answer = RedirectResponse(request.url.remove_query_params("token"), 303)  # out of the address bar
        elif not self._is_signed_in(request):
            answer = HTMLResponse(_ASK_FOR_TOKEN, 401, {"WWW-Authenticate": "Bearer"})
        if scope["type"] == "websocket" and answer is not self._app:
            answer = WebSocketClose()  # before accepting, so the client gets a 403
        return await answer(scope, receive, send)

    def _is_signed_in(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        by_header = scheme.lower() in ("token", "bearer") and _same(given, self._token)
        return by_header or _same(request.cookies.get(self._cookie_name, ""), self._cookie)

    async def _send_with_cookie(self, send: Send, message: Message) -> None:
        if message["type"] == "http.response.start":
            cookie = f"{self._cookie_name}={self._cookie}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
            MutableHeaders(scope=message).append("Set-Cookie", cookie)
        await send(message)


def _is_foreign(request: HTTPConnection) -> bool:
    """Whether it comes from another site's page, or one on another port, to which the browser lends our cookie."""
    headers = request.headers
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
        return True
    # A GET has no Origin. A link to one of our pages is harmless, but GraphQL takes its commands by GET too.
    is_link = headers.get("sec-fetch-dest") == "document" and not request.scope["path"].startswith("/graphql")
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
