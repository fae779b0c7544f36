"""Stored posts, and their places in their branches."""

from collections.abc import Collection
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from rejoinder.domain.post import Post
from rejoinder.errors import OutageError
from rejoinder.store.bulk import among, insert_rows, upsert_rows
from rejoinder.store.schema import posts


class StoredPost(NamedTuple):
    """A post, its place in its branch, and the work that it needs. The schema explains each."""

    post: Post
    link: str | None
    depth: int | None = None
    branch: str | None = None
    unknown_language: str | None = None
    is_due: bool = True
    change_distance: int | None = 0
    failure: str | None = None
    attempts: int = 0


_POST_FIELDS = tuple(field.name for field in fields(Post))
_COLUMNS = (*_POST_FIELDS, *StoredPost._fields[1:])
_values_of = attrgetter(*_POST_FIELDS)

_parents = posts.alias("parents")
IS_NAMED = among(posts.c.name, "names")
HAS_PARENT = sa.exists().where(_parents.c.name == posts.c.link)
STORED_POSTS = sa.select(*posts.c[_COLUMNS])


def _links_above() -> sa.Select[*tuple[Any, ...]]:
    walk = sa.select(posts.c.name, posts.c.link).where(IS_NAMED).cte(recursive=True)
    above = sa.select(_parents.c.name, _parents.c.link).where(
        _parents.c.name == walk.c.link, _parents.c.depth.is_(None)
    )
    return sa.select(walk.union(above))


# Every batch runs these, so they are built once.
_NAMED = STORED_POSTS.where(IS_NAMED)
_PRESENT = sa.select(posts.c.name).where(IS_NAMED)
_SETTLED = _PRESENT.where(~posts.c.is_due)
_REPLIES = sa.select(posts.c.name, posts.c.link).where(among(posts.c.link, "names"))
_LINKS_ABOVE = _links_above()
_COMMUNITY = (
    sa.select(posts.c.subreddit)
    .filter_by(thread_id=sa.bindparam("thread"), site=sa.bindparam("site"))
    .limit(1)
)


class Posts:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def named(self, names: Collection[str]) -> dict[str, StoredPost]:
        return load(self._connection, _NAMED, names=names) if names else {}

    def absent(self, names: set[str]) -> set[str]:
        return names - set(self._connection.scalars(_PRESENT, {"names": names}).all())

    def community_of(self, thread: str, site: str) -> str | None:
        """Give the community that a thread is stored under, if any of its posts is stored."""
        found: str | None = self._connection.scalar(_COMMUNITY, {"thread": thread, "site": site})
        return found

    def add(self, new: Collection[StoredPost], lease: timedelta | None = None) -> list[str]:
        """Store new posts, and name those that need not wait for a parent that is missing or due.

        With a `lease`, those are stored as claimed, which spares writing them a second time.
        """
        links = {stored.link for stored in new if stored.link}
        settled = {None, *self._connection.scalars(_SETTLED, {"names": links}).all()}
        now = datetime.now(UTC)
        waiting, ready = (
            (0, now, None),
            (0, None, None) if lease is None else (1, None, now + lease),
        )
        rows = (
            [*_values_of(each.post), *each[1:-1], *(ready if each.link in settled else waiting)]
            for each in new
        )
        try:
            insert_rows(self._connection, posts, (*_COLUMNS, "waiting_since", "leased_until"), rows)
        except sa.exc.IntegrityError:
            # Its thread is another, so no lock kept it out. The next try will see both posts.
            raise OutageError(
                "Another process has just stored a post with the same id. Run this again."
            ) from None
        return [each.post.name for each in new if each.link in settled]

    def revise(self, changed: Collection[StoredPost]) -> None:
        """Store newer revisions. Those that are due wait as new posts do."""
        rows = ([*_values_of(stored.post), *stored[1:]] for stored in changed)
        upsert_rows(self._connection, posts, _COLUMNS, rows)
        if names := [stored.post.name for stored in changed if stored.change_distance is not None]:
            parent_is_settled = HAS_PARENT.where(~_parents.c.is_due)
            waiting = posts.update().where(IS_NAMED, posts.c.link.is_not(None), ~parent_is_settled)
            since = sa.func.coalesce(posts.c.waiting_since, now_in_sql())
            self._connection.execute(waiting.values(waiting_since=since), {"names": names})

    def replies_to(self, parents: Collection[str]) -> dict[str, str]:
        """Find the stored replies to these posts, and give each one's parent."""
        return dict(self._connection.execute(_REPLIES, {"names": parents}).all())

    def links_above(self, names: Collection[str]) -> dict[str, str | None]:
        """Give these posts' links, and those of all above them until a root shows."""
        return dict(self._connection.execute(_LINKS_ABOVE, {"names": names}).all()) if names else {}

    def cut_link(self, name: str) -> None:
        """Make a post the top of a branch of its own, to be tagged without context."""
        cut = posts.update().where(posts.c.name == name)
        self._connection.execute(
            cut.values(link=None, is_due=True, change_distance=0, waiting_since=None)
        )


def load(
    connection: sa.Connection, query: sa.Select[Any], **parameters: object
) -> dict[str, StoredPost]:
    """Run a query that has the columns of STORED_POSTS."""
    own = len(_POST_FIELDS)
    rows = connection.execute(query, parameters).all()
    return {row[0]: StoredPost(Post(*row[:own]), *row[own:]) for row in rows}


def now_in_sql() -> sa.BindParameter[datetime]:
    return sa.literal(datetime.now(UTC), posts.c.waiting_since.type)
