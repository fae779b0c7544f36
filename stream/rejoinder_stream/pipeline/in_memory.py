"""Replays posts through a store that lives in memory, and gives what became of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rejoinder.domain.post import Post, Rejection
from rejoinder.domain.result import Result
from rejoinder.domain.tagging import Tagger
from rejoinder.store.posts import StoredPost
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.pipeline.replay import replay
from rejoinder_stream.pipeline.stats import NO_TEXT, UNKNOWN_LANGUAGE
from rejoinder_stream.sources.source import Entry, Selection

OPENING_POST = "an opening post, which is only context"


class Outcome(NamedTuple):
    thread_id: str | None
    result: Result | None
    reason: str | None = None  # why it has no result


def replay_in_memory(
    records: Sequence[Post | Rejection],
    context: Sequence[Post],
    tagger: Tagger,
    on_progress: Callable[[float], None],
) -> list[Outcome]:
    """Gives an outcome for each record. `context` has the further posts that they may answer."""
    posts = [record for record in (*context, *records) if isinstance(record, Post)]
    comments = sum(post.is_comment and bool(post.text) for post in posts)
    with Store(None) as store:
        pipeline = Pipeline(store, tagger)
        replay(
            [_Posts(sorted(posts, key=lambda post: post.is_comment))],
            pipeline,
            Selection(),
            on_progress=lambda *_: on_progress(pipeline.stats.tagged / max(comments, 1)),
        )
        with store.transaction() as transaction:
            names = {post.name for post in posts}
            stored = transaction.posts.named(names)
            results = transaction.results(tagger.version).of(names)
    return [
        _outcome(record, stored[record.name], results.get(record.name))
        if isinstance(record, Post)
        else Outcome(None, None, record.cause)
        for record in records
    ]


@dataclass(frozen=True, slots=True)
class _Posts:
    posts: Sequence[Post]
    name: str = ""
    full_name: str = ""
    identity: str = ""
    size: int = 1

    def read(self, after: int = 0) -> Iterator[Entry]:
        for position, post in enumerate(self.posts[after:], start=after + 1):
            yield Entry(post, position, position / len(self.posts))


def _outcome(post: Post, stored: StoredPost, result: Result | None) -> Outcome:
    kept = stored.post
    if not post.is_comment:
        reason = OPENING_POST
    elif not post.text:
        reason = NO_TEXT
    elif (post.parent, post.text) != (kept.parent, kept.text):
        reason = "another record has this id, with another text or parent"
    elif stored.unknown_language:
        reason = f"{UNKNOWN_LANGUAGE} ({stored.unknown_language})"
    elif result is None:
        reason = f"the model fails on it ({stored.failure})"
    else:
        return Outcome(post.thread_id, result)
    return Outcome(post.thread_id, None, reason)
