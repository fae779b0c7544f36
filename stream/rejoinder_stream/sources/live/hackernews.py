"""Hacker News, through its official API, whose items are numbered in the order of their coming."""

from collections.abc import Mapping
from datetime import UTC, datetime
from html import unescape

from cachetools import LRUCache

from rejoinder.domain.post import Content, Gap, Post, Site, parse_name
from rejoinder.errors import OutageError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.html import html_to_markdown
from rejoinder_stream.sources.live.addresses import HACKER_NEWS, Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.http import ForumSession, JsonApi
from rejoinder_stream.sources.live.protocol import Batch, Poll
from rejoinder_stream.sources.live.records import number
from rejoinder_stream.sources.speech import post_content

FIRST_ITEMS = 200
MOST_BEHIND = 20_000  # items: a day or two, and an hour's requests

_API = "https://hacker-news.firebaseio.com"
_REQUESTS_PER_MINUTE = 300  # it sets no limit, and an item costs a request
_ITEMS_A_POLL = 25
_MOST_LEVELS = 200


class HackerNews:
    """Follows the whole site. It is its own one feed, whose watermark is an item's id."""

    lookup_size = 1

    def __init__(self, address: Address, pseudonyms: Pseudonyms, clock: Clock) -> None:
        session = ForumSession("Hacker News", _REQUESTS_PER_MINUTE, clock)
        self.site = Site(address.site)
        self.key = f"hackernews {address.site}"
        self._root = address.root
        self._api = JsonApi(_API if address.site == HACKER_NEWS else address.root, session)
        self._pseudonyms = pseudonyms
        self._clock = clock
        self._stories: LRUCache[str, str] = LRUCache(100_000)  # of items, since none names its own

    def feeds(self, address: Address) -> list["HackerNews"]:
        return [self]

    def poll(self, watermark: int) -> Poll:
        reply = self._api.get("v0/maxitem.json")
        if reply.status != 200 or type(top := reply.json) is not int or not 0 <= top < 2**53:
            raise OutageError("Hacker News did not name its newest item.")
        start = max(watermark or top - FIRST_ITEMS, top - MOST_BEHIND, 0)
        ids = range(start + 1, min(top, start + _ITEMS_A_POLL) + 1)

        batch = Batch()
        items: dict[int, Fields | None] = {}
        try:
            for id_ in ids:
                self._read(str(id_), item := self._item(str(id_)), batch)
                items[id_] = item
        except OutageError:
            if not any(items.values()):
                raise  # otherwise keep what was read, or a flaky line would let no poll finish
        # The newest ids are null for a while. One is passed only once a later one is seen.
        reached = max((id_ for id_, item in items.items() if item), default=0)
        if not reached and ids and ids[-1] < top and self._item(str(top)):
            reached = ids[-1]
        if not reached:
            return Poll(Batch(), watermark)
        batch.pending = [name for name in batch.pending if int(parse_name(name).id) <= reached]
        gap = self._gap(watermark, batch) if 0 < watermark < start else None
        return Poll(batch, reached, gap, has_more=ids[-1] < top)

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        batch = Batch()
        for name, stored in wanted.items():
            id_ = parse_name(name).id
            self._read(id_, self._item(id_, self._place_of(stored) if stored else {}), batch)
        return batch

    def _place_of(self, stored: Post) -> dict[str, object]:
        """Gives a stored post's parent and time, which a deleted item lacks, to spare a climb."""
        parent = stored.parent and parse_name(stored.parent).id
        if parent:
            self._stories[parent] = parse_name(stored.thread_id).id
        return {"parent": parent, "time": stored.created_at.timestamp()}

    def _read(self, id_: str, item: Fields | None, batch: Batch) -> None:
        """Adds an item to the batch, with the ancestors that had to be fetched for its story."""
        with batch.rejecting(f"{self.site.name} item {id_}"):
            if item and item.get("type") == "pollopt":
                return
            chain = self._climb(id_, item)
            ready = {n: each for n, each in chain.items() if each.get("text") != "[delayed]"}
            if id_ not in ready:
                batch.pending.append(self.site.comment_name(id_, ""))
            for each_id, each in reversed(ready.items()):
                with batch.rejecting(f"{self.site.name} item {each_id}"):
                    batch.posts.append(self._post(each_id, each))

    def _climb(self, id_: str, item: Fields | None) -> dict[str, Fields]:
        """Gives the item and its ancestors up to one whose story is known; none if one is null."""
        chain = {}
        for _ in range(_MOST_LEVELS):
            if not item or "time" not in item:
                return {}
            chain[id_] = item
            is_comment = item.get("parent") or item.get("type") == "comment"
            parent = number(item, "parent") if is_comment else None
            if story := self._stories.get(parent) if parent else id_:
                self._stories.update(dict.fromkeys(chain, story))
                return chain
            if not parent or parent in chain:
                break
            id_, item = parent, self._item(parent)
        raise UnreadableError("its parents do not lead to a story")

    def _item(self, id_: str, known: Mapping[str, object] | None = None) -> Fields | None:
        reply = self._api.get(f"v0/item/{id_}.json")
        if reply.status == 200 and reply.json is None:
            return None
        reply.require("id", int)
        return Fields({**reply.json, **(known or {})})

    def _post(self, id_: str, item: Fields) -> Post:
        story, text = self._stories[id_], item.text("text")
        is_deleted = item.get("deleted") is True or text == "[deleted]"
        is_removed = item.get("dead") is True and not is_deleted
        content = Content(is_removed=is_removed)
        if not (is_deleted or is_removed):
            text = html_to_markdown(text)
            content = post_content(text, item.text("by"), self._pseudonyms, self.site.name)
        if story == id_ and content.get("body") is not None:
            content["title"] = unescape(item.text("title"))
        content |= {"retrieved_at": int(self._clock.time()), "url": f"{self._root}/item?id={id_}"}
        if story == id_:
            return self.site.submission(id_, None, item.time("time"), **content)
        parent = None if number(item, "parent") == story else number(item, "parent")
        return self.site.comment(id_, parent, story, None, item.time("time"), **content)

    def _gap(self, watermark: int, batch: Batch) -> Gap:
        last = self._item(str(watermark))
        written = last and last.epoch("time")
        started_at = datetime.fromtimestamp(written, UTC) if written else None
        ended_at = max((post.created_at for post in batch.posts), default=self._clock.now())
        return Gap(
            self.site.name, started_at, ended_at, f"it was over {MOST_BEHIND:,} items behind"
        )
