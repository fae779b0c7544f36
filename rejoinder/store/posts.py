"""Stored posts, and the queue of those that are due."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from rejoinder.domain.post import Post
from rejoinder.store.bulk import among, execute_many, upsert_rows
from rejoinder.store.schema import model_versions, posts, taggings


class StoredPost(NamedTuple):
    """A post and its place in its branch. The schema explains the fields."""

    post: Post
    link: str | None
    depth: int | None = None
    due: int | None = 0
    branch: str | None = None
    unknown_language: str | None = None


_POST_FIELDS = tuple(field.name for field in fields(Post))
_COLUMNS = (*_POST_FIELDS, *StoredPost._fields[1:])
_values_of = attrgetter(*_POST_FIELDS)
_OUT_OF_REACH = 1_000_000  # as `due`: further up than any tagger looks

_parents = posts.alias("parents")
_is_named = among(posts.c.name, "names")
_is_reply = among(posts.c.link, "names")
_is_in_threads = among(posts.c.thread_id, "threads")
_is_due = posts.c.due.is_not(None)
_is_ready = sa.and_(_is_due, posts.c.waiting_since.is_(None))
_has_parent = sa.exists().where(_parents.c.name == posts.c.link)
_select = sa.select(*posts.c[_COLUMNS])


def _ready_and_below() -> sa.Select[*tuple[Any, ...]]:
    """Both databases stop the recursion once the limit is reached."""
    most = sa.bindparam("most", type_=sa.Integer)
    tops = _select.where(_is_ready, _is_in_threads).limit(most).subquery()
    walk = sa.select(tops).cte(recursive=True)
    below = _select.where(posts.c.link == walk.c.name, posts.c.waiting_since.is_not(None))
    return sa.select(walk.union_all(below)).limit(most)


def _links_above() -> sa.Select[*tuple[Any, ...]]:
    replies = posts.alias("replies")
    is_awaited = sa.exists().where(replies.c.link == posts.c.name, ~among(replies.c.name, "names"))
    walk = sa.select(posts.c.name, posts.c.link).where(_is_named, is_awaited).cte(recursive=True)
    above = sa.select(_parents.c.name, _parents.c.link).where(
        _parents.c.name == walk.c.link, _parents.c.depth.is_(None)
    )
    return sa.select(walk.union(above))


# Every batch runs these, so they are built once.
_NAMED = _select.where(_is_named)
_PRESENT = sa.select(posts.c.name).where(_is_named)
_SETTLED = _PRESENT.where(~_is_due)
_READY = _ready_and_below()
_LINKS_ABOVE = _links_above()
_REPLIES = posts.update().where(_is_reply).values(waiting_since=None)


class Posts:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def named(self, names: Collection[str]) -> dict[str, StoredPost]:
        return self._load(_NAMED, names=names) if names else {}

    def absent(self, names: set[str]) -> set[str]:
        return names - set(self._connection.scalars(_PRESENT, {"names": names}).all())

    def add(self, new: Collection[StoredPost]) -> None:
        """They wait if their parent is missing or due itself."""
        links = {stored.link for stored in new if stored.link}
        settled, now = set(self._connection.scalars(_SETTLED, {"names": links}).all()), _now()
        waits = (None if s.link is None or s.link in settled else now for s in new)
        rows = ([*_values_of(s.post), *s[1:], wait] for s, wait in zip(new, waits, strict=True))
        upsert_rows(self._connection, posts, (*_COLUMNS, "waiting_since"), rows)

    def revise(self, changed: Collection[StoredPost]) -> None:
        """Those that are due wait as new ones do."""
        rows = ([*_values_of(stored.post), *stored[1:]] for stored in changed)
        upsert_rows(self._connection, posts, _COLUMNS, rows)
        if names := [stored.post.name for stored in changed if stored.due is not None]:
            parent_is_settled = _has_parent.where(_parents.c.due.is_(None))
            waiting = posts.update().where(_is_named, posts.c.link.is_not(None), ~parent_is_settled)
            since = sa.func.coalesce(posts.c.waiting_since, _now_in_sql())
            self._connection.execute(waiting.values(waiting_since=since), {"names": names})

    def links_above(self, new: Mapping[str, StoredPost]) -> dict[str, str | None]:
        """Their links, and where an older post answers one, all above it until a root shows."""
        above = self._connection.execute(_LINKS_ABOVE, {"names": new}).all()
        return {name: stored.link for name, stored in new.items()} | dict(above)

    def cut_link(self, name: str) -> None:
        cut = posts.update().where(posts.c.name == name)
        self._connection.execute(cut.values(link=None, due=0, waiting_since=None))

    def threads_with_ready(self, threads: Collection[str] | None, limit: int) -> list[str]:
        """Among these, or among all."""
        ready = sa.select(posts.c.thread_id).where(_is_ready).limit(limit)
        ready = ready if threads is None else ready.where(_is_in_threads)
        return list(set(self._connection.scalars(ready, {"threads": threads}).all()))

    def ready(self, threads: Collection[str], limit: int) -> dict[str, StoredPost]:
        """Posts that wait for nothing, then the due replies below them, up to `limit` in all."""
        return self._load(_READY, threads=threads, most=limit)

    def wake_replies(self, parents: Collection[str], due: int | None) -> None:
        """End the wait of these posts' replies, and make them due at that distance or nearer."""
        if due is None:
            woken = _REPLIES.where(posts.c.waiting_since.is_not(None))
        else:
            woken = _REPLIES.values(due=sa.case((posts.c.due < due, posts.c.due), else_=due))
        self._connection.execute(woken, {"names": parents})

    def settle(self, settled: Iterable[StoredPost]) -> None:
        execute_many(
            self._connection,
            "UPDATE posts SET depth = ?, due = ?, branch = ?, unknown_language = ?, "
            "waiting_since = NULL WHERE name = ?",
            ((s.depth, s.due, s.branch, s.unknown_language, s.post.name) for s in settled),
        )

    def release_orphans(self, threads: Collection[str], since_before: datetime) -> None:
        # By thread first: a plan that began with the waiting posts would scan them all each time.
        columns = sa.select(posts.c.name, is_orphan(since_before)).where(_is_in_threads)
        rows = self._connection.execute(columns, {"threads": threads})
        self.release([name for name, has_waited in rows if has_waited])

    def threads_with_orphans(self, since_before: datetime) -> list[str]:
        orphans = sa.select(posts.c.thread_id).where(is_orphan(since_before))
        return list(set(self._connection.scalars(orphans)))

    def release(self, names: Collection[str]) -> None:
        """End the wait of those whose parent is missing."""
        orphans = posts.update().where(_is_named, ~_has_parent)
        self._connection.execute(orphans.values(waiting_since=None), {"names": names})

    def ask_for_positions(self, threads: Collection[str]) -> None:
        """These threads have new titles. Their tagged comments fall due for a stance alone."""
        spoken = _is_in_threads, posts.c.parent.is_not(None), posts.c.body != ""
        tagging_version = sa.select(model_versions.c.version).where(model_versions.c.is_tagging)
        for statement in (
            taggings.update()
            .where(taggings.c.name.in_(sa.select(posts.c.name).where(*spoken)))
            .where(taggings.c.model_version == tagging_version.scalar_subquery())
            .values(stance=None, premise=None),
            posts.update().where(*spoken, ~_is_due).values(due=_OUT_OF_REACH),
        ):
            self._connection.execute(statement, {"threads": threads})

    def make_all_due(self) -> None:
        waits = sa.case((_has_parent, _now_in_sql()))
        self._connection.execute(posts.update().values(due=0, waiting_since=waits))

    def _load(self, query: sa.Select[Any], **parameters: object) -> dict[str, StoredPost]:
        own = len(_POST_FIELDS)
        rows = self._connection.execute(query, parameters).all()
        return {row[0]: StoredPost(Post(*row[:own]), *row[own:]) for row in rows}


def is_orphan(since_before: datetime) -> sa.ColumnElement[bool]:
    return sa.and_(_is_due, posts.c.waiting_since <= since_before, ~_has_parent)


def _now() -> datetime:
    return datetime.now(UTC)


def _now_in_sql() -> sa.BindParameter[datetime]:
    return sa.literal(_now(), posts.c.waiting_since.type)
