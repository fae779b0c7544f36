"""A fresh copy of a post, set beside the stored one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from rejoinder.domain.post import Post


def as_revision(copy: Post, stored: Post) -> Post:
    """Puts a copy in the stored post's place, since the store refuses one that has been moved."""
    kept = ["parent", "thread_id", "subreddit", *["created_at"] * stored.has_time]
    return replace(copy, **{name: getattr(stored, name) for name in kept})


def as_revisions(copies: Iterable[Post], stored: Mapping[str, Post]) -> list[Post]:
    """Puts listed copies in their first copies' places, and leaves out text that was purged."""
    revisions, first = [], dict(stored)
    for copy in copies:
        known = first.setdefault(copy.name, copy)
        if known.thread_id != copy.thread_id:
            revisions.append(copy)  # another post with the same id, which the store rejects
        elif copy.is_deleted or known.may_return or not known.is_deleted:
            revisions.append(as_revision(copy, known))
    return revisions


def as_removed(stored: Post, now: datetime) -> Post:
    """Erases a post that its forum no longer shows. If wrongly, a later copy restores it."""
    gone = replace(stored, title=None, body=None, author=None)
    return replace(gone, is_removed=True, retrieved_at=int(now.timestamp()))


def content_of(post: Post) -> tuple[object, ...]:
    """Gives what can differ between two copies of a post."""
    return post.title, post.body, post.author, post.is_notice, post.is_removed
