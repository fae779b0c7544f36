"""The work to do: which posts are due, and which of them still wait for a parent."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from rejoinder.store.bulk import among, update_rows
from rejoinder.store.posts import HAS_PARENT, IS_NAMED, StoredPost, now_in_sql
from rejoinder.store.schema import IS_DUE, model_versions, posts, taggings

_is_in_threads = among(posts.c.thread_id, "threads")
_WAKE = posts.update().where(IS_NAMED).values(waiting_since=None)
_SETTLED = (
    *("depth", "branch", "unknown_language", "is_due", "change_distance"),
    *("waiting_since", "leased_until", "attempts", "name"),
)
_AFRESH = {"is_due": True, "change_distance": 0, "failure": None, "attempts": 0}


class Change(NamedTuple):
    """Why a post's replies fall due."""

    # How many levels above them a text or its tags changed. None: only their place has moved.
    distance: int | None


class Queue:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def wake(self, replies: Collection[str], change: Change | None) -> None:
        """End these replies' wait for their parents, and make them due if there is a change."""
        if change is None:
            woken = _WAKE.where(posts.c.waiting_since.is_not(None))
        elif change.distance is None:
            woken = _WAKE.values(is_due=True)
        else:
            known = posts.c.change_distance
            nearest = sa.case((known < change.distance, known), else_=change.distance)
            woken = _WAKE.values(is_due=True, change_distance=nearest)
        self._connection.execute(woken, {"names": replies})

    def settle(self, settled: Iterable[StoredPost]) -> None:
        """Store the places of posts that have been processed, and end their leases."""
        rows = (
            [depth, branch, language, is_due, distance, None, None, 0, post.name]
            for post, _, depth, branch, language, is_due, distance, _, _ in settled
        )
        update_rows(self._connection, posts, _SETTLED, rows)

    def threads_with_orphans(self, since_before: datetime) -> list[str]:
        orphans = sa.select(posts.c.thread_id).where(is_orphan(since_before))
        return list(set(self._connection.scalars(orphans)))

    def release_orphans(self, threads: Collection[str], since_before: datetime) -> None:
        # By thread first: a plan that began with the waiting posts would scan them all each time.
        columns = sa.select(posts.c.name, is_orphan(since_before)).where(_is_in_threads)
        rows = self._connection.execute(columns, {"threads": threads})
        self.stop_waiting([name for name, has_waited in rows if has_waited])

    def stop_waiting(self, names: Collection[str]) -> None:
        """End the wait of those whose parent is missing."""
        orphans = posts.update().where(IS_NAMED, ~HAS_PARENT)
        self._connection.execute(orphans.values(waiting_since=None), {"names": names})

    def ask_for_stances(self, threads: Collection[str]) -> None:
        """Make these threads' tagged comments due for a stance alone, as after a new title."""
        spoken = _is_in_threads, posts.c.parent.is_not(None), posts.c.body != ""
        tagging_version = sa.select(model_versions.c.version).where(model_versions.c.is_tagging)
        for statement in (
            taggings.update()
            .where(taggings.c.name.in_(sa.select(posts.c.name).where(*spoken)))
            .where(taggings.c.model_version == tagging_version.scalar_subquery())
            .values(stance=None, premise=None),
            posts.update().where(*spoken, ~posts.c.is_due).values(is_due=True),
        ):
            self._connection.execute(statement, {"threads": threads})

    def make_all_due(self) -> None:
        waits = sa.case((HAS_PARENT, now_in_sql()))
        everything = posts.update().values(_AFRESH)
        self._connection.execute(everything.values(waiting_since=waits, leased_until=None))

    def failures(self) -> dict[str, int]:
        """How many posts are set aside for each cause, the commonest first."""
        counted = (
            sa.select(posts.c.failure, sa.func.count())
            .where(posts.c.failure.is_not(None), posts.c.body.is_not(None))
            .group_by(posts.c.failure)
            .order_by(sa.func.count().desc(), posts.c.failure)
        )
        return dict(self._connection.execute(counted).all())

    def threads_with_failures(self) -> list[str]:
        set_aside = sa.select(posts.c.thread_id).where(posts.c.failure.is_not(None))
        return list(set(self._connection.scalars(set_aside)))

    def retry(self, threads: Collection[str]) -> None:
        """Make the posts that were set aside in these threads due again."""
        set_aside = posts.update().where(_is_in_threads, posts.c.failure.is_not(None))
        self._connection.execute(set_aside.values(_AFRESH), {"threads": threads})


def is_orphan(since_before: datetime) -> sa.ColumnElement[bool]:
    return sa.and_(IS_DUE, posts.c.waiting_since <= since_before, ~HAS_PARENT)
