"""Posts as JSON lines from another program, so that any forum needs only a small script."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from queue import Empty, Queue
from typing import BinaryIO

from cachetools import LRUCache

from rejoinder.domain.post import REDDIT, Content, Post, Site
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.html import html_to_markdown
from rejoinder_stream.sources.live.addresses import Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.protocol import Batch, Poll
from rejoinder_stream.sources.reddit_json import parse_post
from rejoinder_stream.sources.speech import post_content

MOST_LINE_BYTES = 2**20

_LINES_A_POLL = 256
_WAIT_SECONDS = 1
_END = b""


class Stdin:
    """Follows a stream, as its own one feed. Nothing is fetched again: a change is a new line."""

    lookup_size = 0
    key = "stdin"

    def __init__(self, site: str, stream: BinaryIO, pseudonyms: Pseudonyms, clock: Clock) -> None:
        self.site = Site(site)
        self._pseudonyms = pseudonyms
        self._clock = clock
        self._numbers = count(1)
        self._stamps: LRUCache[str, int] = LRUCache(10_000)
        self._lines: Queue[bytes] = Queue(_LINES_A_POLL)
        threading.Thread(target=self._read, args=[stream], daemon=True).start()

    def feeds(self, address: Address) -> list["Stdin"]:
        return [self]

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        return Batch()

    def poll(self, watermark: int) -> Poll:
        lines: list[bytes] = []
        with suppress(Empty):
            while len(lines) < _LINES_A_POLL:
                lines.append(self._lines.get(block=not lines, timeout=_WAIT_SECONDS))
        batch = Batch()
        for line, number in zip(lines, self._numbers, strict=False):
            with batch.rejecting("standard input", number):
                if line.strip():
                    batch.posts.append(self._stamped(self._post(_parse(line))))
        return Poll(batch, watermark, has_more=True, is_last=_END in lines)

    def _read(self, stream: BinaryIO) -> None:
        try:
            while line := stream.readline(MOST_LINE_BYTES + 1):
                self._lines.put(line)
                while len(line) > MOST_LINE_BYTES and not line.endswith(b"\n"):
                    line = stream.readline(MOST_LINE_BYTES + 1)  # the rest of one that is too long
        finally:
            self._lines.put(_END)

    def _stamped(self, post: Post) -> Post:
        """Dates the copy so that the later of two lines about a post wins, even in one second."""
        stamp = max(int(self._clock.time()), self._stamps.get(post.name, 0) + 1)
        self._stamps[post.name] = stamp
        return replace(post, retrieved_at=stamp)

    def _post(self, line: Fields) -> Post:
        if self.site.name == REDDIT:
            return parse_post(line, self._pseudonyms, decode=str)
        if "link_id" in line:
            raise UnreadableError("it is in Reddit's form: give --site reddit.com")
        id_ = line.name("id")
        community = line.name("community") if line.get("community") else None
        created_at = line.time("created_at") if line.get("created_at") else self._clock.now()
        is_comment = line.get("thread_id") is not None
        if not (is_comment or "title" in line):
            raise UnreadableError("thread_id is missing, and so is the title of an opening post")

        is_deleted = line.get("deleted") is True
        is_removed = line.get("removed") is True and not is_deleted
        is_notice = line.get("notice") is True
        content = Content(is_removed=is_removed, is_notice=is_notice)
        if not (is_deleted or is_removed):
            if is_comment:
                line.required("text", "html")
            text = line.text("text") or html_to_markdown(line.text("html"))
            content = post_content(
                text, _author(line), self._pseudonyms, self.site.name, is_notice=is_notice
            )
            content["title"] = None if is_comment else line.text("title")
        content["url"] = line.text("url")
        if not is_comment:
            return self.site.submission(id_, community, created_at, **content)
        parent = line.name("parent_id") if line.get("parent_id") else None
        thread = line.name("thread_id")
        return self.site.comment(id_, parent, thread, community, created_at, **content)


def _author(line: Fields) -> str:
    return line.name("author") if isinstance(line.get("author"), int) else line.text("author")


def _parse(line: bytes) -> Fields:
    if len(line) > MOST_LINE_BYTES:
        raise UnreadableError(f"longer than {MOST_LINE_BYTES:,} bytes")
    try:
        return Fields(json.loads(line))
    except (ValueError, RecursionError):
        raise UnreadableError("not valid JSON") from None
