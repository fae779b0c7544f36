"""A password in front of everything that the server answers, by HTTP basic authentication."""

import asyncio
import base64
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_COOKIE = "rejoinder_login"
_OPEN_PATH = "/_stcore/health"
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Rejoinder", charset="UTF-8"'}
_SECONDS_A_WRONG_GUESS = 1


class Login:
    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app = app
        self._password = password.encode()
        # Not every browser repeats the password on a WebSocket, so a cookie stands for it.
        self._token = secrets.token_urlsafe()
        self._one_guess_at_a_time = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{_COOKIE}={self._token}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        if scope["type"] == "lifespan" or scope["path"] == _OPEN_PATH or self._has_cookie(scope):
            await self._app(scope, receive, send)
        elif await self._has_password(scope):
            await self._app(scope, receive, send_with_cookie)
        elif scope["type"] == "http":
            await PlainTextResponse("Give the password, with any name.", 401, _CHALLENGE)(
                scope, receive, send
            )
        else:
            await WebSocketClose()(scope, receive, send)

    def _has_cookie(self, scope: Scope) -> bool:
        given = HTTPConnection(scope).cookies.get(_COOKIE, "")
        return secrets.compare_digest(given.encode(), self._token.encode())

    async def _has_password(self, scope: Scope) -> bool:
        scheme, _, encoded = HTTPConnection(scope).headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic":
            return False
        try:
            given = base64.b64decode(encoded).partition(b":")[2]
        except ValueError:
            return False
        async with self._one_guess_at_a_time:
            if secrets.compare_digest(given, self._password):
                return True
            await asyncio.sleep(_SECONDS_A_WRONG_GUESS)
        return False
