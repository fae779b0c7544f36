"""What arriving copies of posts change in the store."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from rejoinder.records import Post, Rejection, merge
from rejoinder.store.posts import StoredPost

# Why a comment that was read needs no tagging.
NO_TEXT = "deleted or empty"
ALREADY_STORED = "already stored"


@dataclass(slots=True)
class Changes:
    posts: dict[str, StoredPost] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    retitled: set[str] = field(default_factory=set)  # threads


def apply_copies(copies: Iterable[Post], stored: Mapping[str, StoredPost]) -> Changes:
    changes = Changes()
    comments_read: Counter[str] = Counter()
    for copy in copies:
        current = changes.posts.get(copy.name) or stored.get(copy.name)
        if current is None:
            changes.posts[copy.name] = StoredPost(copy, link=copy.parent)
        elif (copy.parent, copy.thread_id) != (current.post.parent, current.post.thread_id):
            cause = "another post has this id, under a different parent or thread"
            changes.rejections.append(Rejection(copy.name, 0, cause))
            continue
        elif (revised := _revise(current, copy)) != current:
            changes.posts[copy.name] = revised
        comments_read[copy.name] += copy.is_comment

    for name, count in comments_read.items():
        after = changes.posts.get(name) or stored[name]
        is_fresh = name not in stored or _what_is_tagged(after.post) != _what_is_tagged(
            stored[name].post
        )
        if after.post.title not in (None, stored[name].post.title if name in stored else None):
            changes.retitled.add(after.post.thread_id)
        if after.post.text:
            changes.skipped[ALREADY_STORED] += max(count - is_fresh, 0)
        else:
            changes.skipped[NO_TEXT] += count
    return changes


def _revise(current: StoredPost, copy: Post) -> StoredPost:
    # The rollup files a comment by subreddit and time, so those stay as first recorded.
    post = replace(
        merge(current.post, copy),
        subreddit=current.post.subreddit,
        created_at=current.post.created_at,
    )
    # A deletion leaves scores as they were given, so that moderation cannot flatter a trend.
    is_edited = not post.is_deleted and _what_is_tagged(post) != _what_is_tagged(current.post)
    return replace(current, post=post, due=0 if is_edited else current.due)


def _what_is_tagged(post: Post) -> tuple[object, ...]:
    return post.text, post.is_notice  # an author changes only by being deleted
