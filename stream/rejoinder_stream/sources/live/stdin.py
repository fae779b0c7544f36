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
from rejoinder_stream.sources.speech import unless_pictures

MOST_LINE_BYTES = 2**20

_LINES_A_POLL = 256
_WAIT_SECONDS = 1
_END = b""


class Stdin:
    """It is its own one feed. Nothing can be fetched again: a change is another line."""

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
        """The later of two lines about a post wins, even within one second."""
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
        content = Content(
            is_removed=line.get("removed") is True and not is_deleted,
            is_notice=line.get("notice") is True,
            url=line.text("url"),
        )
        if not (is_deleted or content["is_removed"]):
            if is_comment:
                line.required("text", "html")
            content["body"] = unless_pictures(
                line.text("text") or html_to_markdown(line.text("html"))
            )
            content["title"] = None if is_comment else line.text("title")
            if line.get("author") not in (None, ""):
                content["author"] = self._pseudonyms.of(_author(line), self.site.name)
        if not is_comment:
            return self.site.submission(id_, community, created_at, **content)
        parent = line.name("parent_id") if line.get("parent_id") else None
        thread = line.name("thread_id")
        return self.site.comment(id_, parent, thread, community, created_at, **content)


def _author(line: Fields) -> str:
    return line.text("author") if isinstance(line.get("author"), str) else line.name("author")


def _parse(line: bytes) -> Fields:
    if len(line) > MOST_LINE_BYTES:
        raise UnreadableError(f"longer than {MOST_LINE_BYTES:,} bytes")
    try:
        return Fields(json.loads(line))
    except (ValueError, RecursionError):
        raise UnreadableError("not valid JSON") from None
