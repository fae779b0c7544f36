"""A stand-in for Reddit's API, shaped after replies that PRAW's contributors recorded.

Those hold no private or banned subreddit. Here such refusals carry the `reason` that Reddit's
clients read today, and the quarantined one, as recorded, carries none.
"""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

CLIENT_ID, CLIENT_SECRET, TOKEN = "invented-id", "invented-client-secret", "invented-token"
LISTING_LIMIT = 1000

PRIVATE = 403, {"reason": "private", "message": "Forbidden", "error": 403}, {}
QUARANTINED = 403, {"message": "Forbidden", "error": 403}, {}
BANNED = 404, {"reason": "banned", "message": "Not Found", "error": 404}, {}
UNKNOWN = 302, "<html>Found</html>", {"location": "http://127.0.0.1/subreddits/search.json?q=x"}
EXPIRED = 401, {"error": 401}, {"www-authenticate": 'Bearer realm="reddit", error="invalid_token"'}
TOO_MANY = 429, "<html>Too Many Requests</html>", {"retry-after": "4"}
SERVER_ERROR = 500, {"message": "Internal Server Error", "error": 500}, {}
UNAVAILABLE = 503, "", {}


class StandInReddit:
    def __init__(self):
        self.subreddits = {"town": None}  # a name's value is the refusal that it gets, if any
        self.failures = []  # given, in turn, in place of the next API replies
        self.token_reply = None
        self.requests = []  # time, path, query, user agent
        self._things = {}
        self._unlisted = set()
        self._lock = threading.Lock()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.rfile.read(int(self.headers.get("content-length", 0)))
                with stand_in._lock:
                    status, body, headers = stand_in._answer(urlsplit(self.path), self.headers)
                    content = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in (headers | {"content-length": len(content)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = respond  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # tests kill clients mid-request
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {"reddit_url": self.url, "reddit_client_id": CLIENT_ID}
        self.settings["reddit_client_secret"] = CLIENT_SECRET

    def post(self, records, listed=True):
        """Add or replace records in the dumps' form, all in one instant."""
        with self._lock:
            for record in records:
                name = ("t1_" if "body" in record else "t3_") + record["id"]
                live = {"name": name, "created_utc": float(record["created_utc"])}
                self._things[name] = {"edited": False, "distinguished": None} | record | live
                if not listed:
                    self._unlisted.add(name)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, url, headers):
        query = dict(parse_qsl(url.query))
        self.requests.append((time.monotonic(), url.path, query, headers["user-agent"]))
        if url.path == "/api/v1/access_token":
            keys = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
            if headers["authorization"] != f"Basic {keys}":
                return 401, {"message": "Unauthorized", "error": 401}, {}
            token = {
                "access_token": TOKEN,
                "token_type": "bearer",
                "expires_in": 3600,
                "scope": "*",
            }
            return self.token_reply or (200, token, {})
        if self.failures:
            return self.failures.pop(0)
        if headers["authorization"] != f"bearer {TOKEN}":
            return EXPIRED
        match url.path.strip("/").split("/"):
            case ["api", "info"]:
                return self._listing([n for n in query["id"].split(",")[:100] if n in self._things])
            case ["r", subreddit, "comments" | "new" as kind]:
                return self.subreddits.get(subreddit, UNKNOWN) or self._page(subreddit, kind, query)
        return 404, {"message": "Not Found", "error": 404}, {}

    def _page(self, subreddit, kind, query):
        names = [
            name
            for name, thing in reversed(self._things.items())
            if name.startswith("t1_" if kind == "comments" else "t3_")
            and thing["subreddit"].lower() == subreddit
            and name not in self._unlisted
        ][:LISTING_LIMIT]
        if after := query.get("after"):
            names = names[names.index(after) + 1 :] if after in names else []
        size = min(int(query.get("limit", 25)), 100)
        return self._listing(names[:size], names[size - 1] if len(names) > size else None)

    def _listing(self, names, after=None):
        children = [{"kind": name[:2], "data": self._things[name]} for name in names]
        data = {"modhash": "", "children": children, "after": after, "before": None}
        return 200, {"kind": "Listing", "data": data}, {}
