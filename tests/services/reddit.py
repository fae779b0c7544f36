"""A stand-in for Reddit's API, shaped after replies that PRAW's contributors recorded.

Those hold no private or banned subreddit. Here such refusals carry the `reason` that Reddit's
clients read today, and the quarantined one, as recorded, carries none.
"""

import base64

from tests.services.forum import TITLE, StandInForum

CLIENT_ID, CLIENT_SECRET, TOKEN = "invented-id", "invented-client-secret", "invented-token"
LISTING_LIMIT = 1000

PRIVATE = 403, {"reason": "private", "message": "Forbidden", "error": 403}, {}
QUARANTINED = 403, {"message": "Forbidden", "error": 403}, {}
BANNED = 404, {"reason": "banned", "message": "Not Found", "error": 404}, {}
UNKNOWN = 302, "<html>Found</html>", {"location": "http://127.0.0.1/subreddits/search.json?q=x"}
EXPIRED = 401, {"error": 401}, {"www-authenticate": 'Bearer realm="reddit", error="invalid_token"'}
SERVER_ERROR = 500, {"message": "Internal Server Error", "error": 500}, {}
UNAVAILABLE = 503, "", {}


class StandInReddit(StandInForum):
    address = "r/Town"
    page_size = 100
    too_many = 429, "<html>Too Many Requests</html>", {"retry-after": "30"}
    empty = 200, {"kind": "Listing", "data": {"children": [], "after": None}}, {}

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.subreddits = {"town": None}  # a name's value is the refusal that it gets, if any
        self.token_reply = None
        self.settings = {"reddit_url": self.url, "reddit_client_id": CLIENT_ID}
        self.settings["reddit_client_secret"] = CLIENT_SECRET
        self._things = {}
        self._unlisted = set()

    def link(self, said):
        return f"https://www.reddit.com/r/town/comments/{said.thread.id}/_/{said.id}/?context=3"

    def change(self, said, **fields):
        super().change(said, **fields)
        text = "[deleted]" if said.is_deleted else "[removed]" if said.is_removed else said.text
        record = {"id": str(said.id), "subreddit": said.community, "created_utc": said.at}
        record |= {"author": "[deleted]" if said.is_gone else said.author}
        record |= {"edited": said.edited_at or False}
        if said.thread:
            link = f"t3_{said.thread.id}"
            parent = f"t1_{said.parent.id}" if said.parent else link
            record |= {"body": text, "link_id": link, "parent_id": parent}
        else:
            record |= {"title": TITLE, "selftext": text}
        self.post([record], listed=said.is_listed and not said.is_gone)

    def post(self, records, listed=True):
        """Add or replace records in the dumps' form, all in one instant."""
        with self._lock:
            for record in records:
                name = ("t1_" if "body" in record else "t3_") + record["id"]
                live = {"name": name, "created_utc": float(record["created_utc"])}
                self._things[name] = {"edited": False, "distinguished": None} | record | live
                (self._unlisted.discard if listed else self._unlisted.add)(name)

    def answer(self, request):
        _, path, query, headers = request
        if path == "/api/v1/access_token":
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
        if headers["authorization"] != f"bearer {TOKEN}":
            return EXPIRED
        match path.strip("/").split("/"):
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
