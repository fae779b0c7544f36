"""What the stand-in forums share: a server on 127.0.0.1, and invented talk for it to serve."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

TITLE = "Should the town build a bridge?"


@dataclass
class Said:
    id: int
    text: str
    at: int
    number: int  # within its thread, from 1
    thread: "Said | None" = None  # None for the post that opens one
    parent: "Said | None" = None  # None at top level
    community: str = "town"
    author: str = "mabel"
    edited_at: int = 0
    is_deleted: bool = False
    is_removed: bool = False
    is_listed: bool = True

    @property
    def is_gone(self):
        return self.is_deleted or self.is_removed


class Request(NamedTuple):
    at: float
    path: str
    query: dict
    headers: object


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.250Z"


class StandInForum:
    """A subclass answers requests from `said`, in its forum's own shapes.

    It also names its `address`, its `settings`, the `link` to a post, what its forum sends for
    `too_many` requests, and an `empty` page. A reply is a status, a body and headers.
    """

    page_size = 50

    def __init__(self, clock=time):
        self.said = {}
        self.failures = []  # given, in turn, in place of the next replies
        self.intercept = lambda request: None  # may return a reply to give in place of the true one
        self.requests = []
        self.settings = {}
        self._clock = clock
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # tests kill clients mid-request
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def open(self, text="", ago=9000, **fields):
        return self._add(text, ago, number=1, **fields)

    def say(self, text, to, ago=0, **fields):
        thread = to.thread or to
        number = 2 + sum(each.thread is thread for each in self.said.values())
        place = {"thread": thread, "parent": to.thread and to, "community": thread.community}
        return self._add(text, ago, number=number, **place | fields)

    def change(self, said, **fields):
        with self._lock:
            vars(said).update(fields)

    def unlist(self, *posts):
        """As if newer posts had pushed these out of reach: they can be fetched only by name."""
        for said in posts:
            self.change(said, is_listed=False)

    def answer(self, request):
        raise NotImplementedError

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _add(self, text, ago, **fields):
        with self._lock:
            said = Said(len(self.said) + 1, text, int(self._clock.time()) - ago, **fields)
            self.said[said.id] = said
            self.change(said)
        return said

    def _reply(self, target, headers):
        url = urlsplit(target)
        request = Request(self._clock.monotonic(), url.path, dict(parse_qsl(url.query)), headers)
        with self._lock:
            self.requests.append(request)
            if self.failures and not url.path.endswith("access_token"):
                return self.failures.pop(0)
            return self.intercept(request) or self.answer(request)

    def _handler(self):
        forum = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.rfile.read(int(self.headers.get("content-length", 0)))
                status, body, headers = forum._reply(self.path, self.headers)
                if not callable(body):  # which would give the parts of a body of unknown length
                    content = (body if isinstance(body, str) else json.dumps(body)).encode()
                    headers = {"content-length": len(content)} | headers
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(ConnectionError):
                    self.wfile.writelines(body() if callable(body) else [content])

            do_GET = do_POST = respond  # noqa: N815

            def log_message(self, *_):
                pass

        return Handler
