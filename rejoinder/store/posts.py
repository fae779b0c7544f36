"""Stored posts, and the queue of those that are due."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from rejoinder.records import Post
from rejoinder.store.database import upsert
from rejoinder.store.schema import model_versions, posts, taggings

_POST_FIELDS = [field.name for field in fields(Post)]
_OUT_OF_REACH = 1_000_000  # as `due`: further up than any tagger looks
_parents = posts.alias("parents")
_is_due = posts.c.due.is_not(None)
_is_ready = sa.and_(_is_due, posts.c.waiting_since.is_(None))
_has_parent = sa.exists().where(_parents.c.name == posts.c.link)


@dataclass(frozen=True, slots=True)
class StoredPost:
    """A post and its place in its branch. The schema explains the fields."""

    post: Post
    link: str | None
    depth: int | None = None
    due: int | None = 0
    branch: str | None = None


class Posts:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def named(self, names: Collection[str]) -> dict[str, StoredPost]:
        return self._load(posts.select().where(posts.c.name.in_(names))) if names else {}

    def has_thread(self, thread_id: str) -> bool:
        return bool(
            self._connection.scalar(sa.select(sa.exists().where(posts.c.thread_id == thread_id)))
        )

    def absent(self, names: set[str]) -> set[str]:
        present = sa.select(posts.c.name).where(posts.c.name.in_(names))
        return names - set(self._connection.scalars(present))

    def save(self, changed: Collection[StoredPost]) -> None:
        """Write posts. Those that are due wait if their parent is missing or due itself."""
        upsert(self._connection, posts, [_row(stored) for stored in changed])
        parent_is_settled = _has_parent.where(_parents.c.due.is_(None))
        self._connection.execute(
            posts.update()
            .where(posts.c.name.in_([s.post.name for s in changed if s.due is not None]))
            .where(posts.c.link.is_not(None), ~parent_is_settled)
            .values(waiting_since=sa.func.coalesce(posts.c.waiting_since, _now()))
        )

    def links_above(self, names: Collection[str]) -> dict[str, str | None]:
        """Each post's link, upward from those of `names` that have replies, until a root shows."""
        replies = posts.alias("replies")
        walk = (
            sa.select(posts.c.name, posts.c.link)
            .where(posts.c.name.in_(names), sa.exists().where(replies.c.link == posts.c.name))
            .cte(recursive=True)
        )
        walk = walk.union(
            sa.select(_parents.c.name, _parents.c.link).where(
                _parents.c.name == walk.c.link, _parents.c.depth.is_(None)
            )
        )
        return {row.name: row.link for row in self._connection.execute(sa.select(walk))}

    def cut_link(self, name: str) -> None:
        cut = posts.update().where(posts.c.name == name)
        self._connection.execute(cut.values(link=None, due=0, waiting_since=None))

    def threads_with_ready(self, among: Collection[str] | None, limit: int) -> list[str]:
        ready = sa.select(posts.c.thread_id).where(_is_ready).limit(limit)
        if among is not None:
            ready = ready.where(posts.c.thread_id.in_(among))
        return list(set(self._connection.scalars(ready)))

    def ready(self, threads: Collection[str], limit: int) -> dict[str, StoredPost]:
        """Posts that wait for nothing, then the due replies below them, up to `limit` in all."""
        tops = posts.select().where(_is_ready, posts.c.thread_id.in_(threads))
        level = self._load(tops.limit(limit))
        found = dict(level)
        while level and len(found) < limit:
            below = posts.select().where(posts.c.link.in_(level), _is_due)
            level = self._load(below.limit(limit - len(found)))
            level = {name: stored for name, stored in level.items() if name not in found}
            found |= level
        return found

    def wake_replies(self, parents: Collection[str], due: int | None) -> None:
        """End the wait of these posts' replies, and make them due at that distance or nearer."""
        replies = posts.update().where(posts.c.link.in_(parents)).values(waiting_since=None)
        if due is None:
            self._connection.execute(replies.where(_is_due))
        else:
            nearer = sa.case((posts.c.due < due, posts.c.due), else_=due)
            self._connection.execute(replies.values(due=nearer))

    def settle(self, settled: Iterable[StoredPost]) -> None:
        self._connection.execute(
            posts.update().where(posts.c.name == sa.bindparam("key")).values(waiting_since=None),
            [
                {"key": s.post.name, "depth": s.depth, "due": s.due, "branch": s.branch}
                for s in settled
            ],
        )

    def threads_with_orphans(self, since_before: datetime) -> list[str]:
        orphans = sa.select(posts.c.thread_id).where(is_orphan(since_before))
        return list(set(self._connection.scalars(orphans)))

    def release_orphans(self, threads: Collection[str], since_before: datetime) -> None:
        # By thread first: a plan that began with the waiting posts would scan them all each time.
        columns = sa.select(posts.c.name, is_orphan(since_before))
        rows = self._connection.execute(columns.where(posts.c.thread_id.in_(threads)))
        self.release([name for name, has_waited in rows if has_waited])

    def release(self, names: Collection[str]) -> None:
        """End the wait of those whose parent is missing."""
        if names:
            orphan = posts.update().where(posts.c.name == sa.bindparam("key"), ~_has_parent)
            self._connection.execute(orphan.values(waiting_since=None), [{"key": n} for n in names])

    def ask_for_positions(self, threads: Collection[str]) -> None:
        """These threads have new titles. Their tagged comments fall due for a stance alone."""
        spoken = posts.c.thread_id.in_(threads), posts.c.parent.is_not(None), posts.c.body != ""
        tagging_version = sa.select(model_versions.c.version).where(model_versions.c.is_tagging)
        self._connection.execute(
            taggings.update()
            .where(taggings.c.name.in_(sa.select(posts.c.name).where(*spoken)))
            .where(taggings.c.model_version == tagging_version.scalar_subquery())
            .values(stance=None, premise=None)
        )
        self._connection.execute(posts.update().where(*spoken, ~_is_due).values(due=_OUT_OF_REACH))

    def make_all_due(self) -> None:
        waits = sa.case((_has_parent, _now()))
        self._connection.execute(posts.update().values(due=0, waiting_since=waits))

    def _load(self, query: sa.Select[Any]) -> dict[str, StoredPost]:
        return {row["name"]: _stored(row) for row in self._connection.execute(query).mappings()}


def is_orphan(since_before: datetime) -> sa.ColumnElement[bool]:
    return sa.and_(_is_due, posts.c.waiting_since <= since_before, ~_has_parent)


def _now() -> sa.BindParameter[datetime]:
    return sa.literal(datetime.now(UTC), posts.c.waiting_since.type)


def _row(stored: StoredPost) -> dict[str, Any]:
    row = {name: getattr(stored.post, name) for name in _POST_FIELDS}
    return row | {
        "link": stored.link,
        "depth": stored.depth,
        "due": stored.due,
        "branch": stored.branch,
    }


def _stored(row: Mapping[Any, Any]) -> StoredPost:
    post = Post(**{name: row[name] for name in _POST_FIELDS})
    return StoredPost(post, row["link"], row["depth"], row["due"], row["branch"])
