"""The demo's invented discussions, dated as if they had just happened."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from importlib.resources import files
from itertools import groupby

import msgspec

from rejoinder.domain.post import Post, Site
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.source import Entry

_FIRST_THREAD = timedelta(hours=1)
_POSTING_DAY = timedelta(hours=22)
_BETWEEN_COMMENTS = timedelta(minutes=9)
_DAY_OF_THE_PERMITS = 3


class _Thread(msgspec.Struct):
    day: int
    title: str
    comments: list[tuple[int, str, str]]  # depth, speaker, text


class _Community(msgspec.Struct):
    community: str
    threads: list[_Thread]


class Demo:
    name = full_name = "Invented discussions"
    identity = "demo"
    size = 1

    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        communities = [
            msgspec.toml.decode(file.read_bytes(), type=_Community)
            for file in files(__package__).joinpath("demo_threads").iterdir()
        ]
        days = max(thread.day for community in communities for thread in community.threads)
        today = datetime.combine(datetime.now(UTC).date(), time(), UTC)
        first_day = today - timedelta(days=days)
        self.permits_approved_at = first_day + timedelta(days=_DAY_OF_THE_PERMITS - 1)
        posts = [post for community in communities for post in self._posts(community, first_day)]
        self._in_order = sorted(posts, key=lambda post: (post.created_at, post.name))

    def read(self, after: int = 0) -> Iterator[Entry]:
        for position, post in enumerate(self._in_order[after:], start=after + 1):
            yield Entry(post, position, position / len(self._in_order))

    def _posts(self, community: _Community, first_day: datetime) -> Iterator[Post]:
        for day, group in groupby(community.threads, key=lambda thread: thread.day):
            threads = list(group)
            for number, thread in enumerate(threads):
                opened = first_day + timedelta(days=day - 1) + _FIRST_THREAD
                opened += timedelta(minutes=(_POSTING_DAY * number / len(threads)).seconds // 60)
                thread_id = f"{community.community.lower()}{day}{number:02}"
                yield from self._thread(thread, thread_id, community.community, opened)

    def _thread(
        self, thread: _Thread, thread_id: str, subreddit: str, opened: datetime
    ) -> Iterator[Post]:
        site = Site(subreddit)

        def author(speaker: str) -> str:
            return self._pseudonyms.of(thread_id + speaker, site.name)

        yield site.submission(
            thread_id, subreddit, opened, author=author("a"), title=thread.title, body=""
        )
        branch: list[str] = []
        for number, (depth, speaker, text) in enumerate(thread.comments, start=1):
            branch = [*branch[:depth], f"{thread_id}c{number}"]
            parent, written = branch[-2] if depth else None, opened + number * _BETWEEN_COMMENTS
            yield site.comment(
                branch[-1], parent, thread_id, subreddit, written, author=author(speaker), body=text
            )
