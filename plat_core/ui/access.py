"""Keep the dashboard to the person who started it, and its pages to this machine.

Other accounts on a shared server can reach loopback, so every request must carry a random token.
"""

import os
import secrets
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'self'; form-action 'self'",
    "Referrer-Policy": "no-referrer",
}
_REFUSAL = (
    "This dashboard is private. Open the link, ending in ?token=..., that plat printed when it started."
)


class Access:
    """One server's token, the middleware that asks for it, and the link that holds it."""

    def __init__(self) -> None:
        self._token = secrets.token_urlsafe(32)
        # A browser's command line is visible to every account, so the link that opens there works only once.
        self._ticket = secrets.token_urlsafe(32)
        self.middleware = [Middleware(self._guard)]

    @asynccontextmanager
    async def announce(self, app: object) -> AsyncIterator[None]:
        link = f"http://127.0.0.1:{st.get_option('server.port')}/?token="
        print(
            f"PLAT is running. Open this link, and press Ctrl+C here to stop:\n\n  {link}{self._token}\n",
            flush=True,
        )
        if os.environ.get("PLAT_OPEN_BROWSER"):
            threading.Thread(target=webbrowser.open, args=[link + self._ticket], daemon=True).start()
        yield

    def _guard(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message).update(_HEADERS)
                await send(message)

            if scope["type"] == "lifespan":
                await app(scope, receive, send)
            else:
                await (self._intercept(HTTPConnection(scope)) or app)(scope, receive, send_with_headers)

        return guarded

    def _intercept(self, request: HTTPConnection) -> ASGIApp | None:
        """The answer to give in the dashboard's place, if there is one."""
        # Browsers share cookies between ports, so each address keeps its own.
        cookie = f"plat-{request.url.port}"
        offered = request.query_params.get("token", "")
        is_ticket = _same(offered, self._ticket)
        if is_ticket:
            self._ticket = secrets.token_urlsafe(32)
        if request.scope["type"] == "http" and (is_ticket or _same(offered, self._token)):
            response = RedirectResponse(request.url.remove_query_params("token"), status_code=303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if _same(request.cookies.get(cookie, ""), self._token):
            return None
        return PlainTextResponse(_REFUSAL, status_code=403)


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(), secret.encode())
