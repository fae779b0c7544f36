"""Leases on due posts, so that workers share a backlog and a failing post is singled out.

A lease only spares work: a commit checks for itself that its results still hold. So one that
lapses, or that two processes believe they hold, can make no result wrong.
"""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from rejoinder.store.bulk import among
from rejoinder.store.posts import IS_NAMED, STORED_POSTS, StoredPost, load
from rejoinder.store.schema import IS_DUE, posts

# Its holder renews it, so this is only how long the posts of a killed process lie idle.
LEASE = timedelta(seconds=10)

# A post is tried in a full batch, then in a small one, and then three times alone.
_SMALL_BATCH = 16
_MOST_ATTEMPTS = 5
_NEVER_REPORTED = "the process ended each time that it was tagging this post"

_now = sa.bindparam("now", type_=posts.c.leased_until.type)
_most = sa.bindparam("most", type_=sa.Integer)
_is_free = posts.c.leased_until.is_(None) | (posts.c.leased_until <= _now)
_is_waiting = posts.c.waiting_since.is_not(None)


def _waiting_below() -> sa.Select[*tuple[Any, ...]]:
    """Both databases stop the recursion once the limit is reached."""
    walk = STORED_POSTS.where(among(posts.c.link, "names"), _is_waiting).cte(recursive=True)
    below = STORED_POSTS.where(posts.c.link == walk.c.name, _is_waiting)
    return sa.select(walk.union_all(below)).limit(_most)


def _unless_locked(found: sa.Select[Any]) -> sa.Select[Any]:
    """Whoever takes no thread's lock must wait for no row, or it could deadlock with a commit."""
    return found.with_for_update(skip_locked=True, key_share=True)


# Every batch runs these, so they are built once.
_READY = _unless_locked(STORED_POSTS.where(IS_DUE, ~_is_waiting, _is_free).limit(_most))
_READY_IN_THREADS = _READY.where(among(posts.c.thread_id, "threads"))
_WAITING_BELOW = _waiting_below()
_NAMED = posts.update().where(IS_NAMED)
_TAKE = _NAMED.values(leased_until=sa.bindparam("until"), attempts=posts.c.attempts + 1)


class Leases:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def claim(self, threads: Collection[str] | None, limit: int) -> dict[str, StoredPost]:
        """Lease posts that wait for nothing, and return them with the replies that wait for them.

        Those replies need no lease of their own, since no other claim leads to them.
        """
        claimed: dict[str, StoredPost] = {}
        # From a common backlog, take few branches and go deep, so that others are left some.
        most = limit if threads is not None else min(limit, _SMALL_BATCH)
        while ready := self._ready(threads, most):
            if any(stored.attempts for stored in ready.values()):
                return claimed or self._claim_suspects(ready)
            claimed |= self._take(ready)
            if room := limit - len(claimed):
                claimed |= load(self._connection, _WAITING_BELOW, names=ready, most=room)
            if len(ready) < most or len(claimed) >= limit:
                break
            most = min(4 * most, limit - len(claimed))
        return claimed

    def renew(self, names: Collection[str]) -> None:
        held = sa.select(posts.c.name).where(IS_NAMED, posts.c.leased_until.is_not(None))
        renewed = posts.update().where(posts.c.name.in_(_unless_locked(held)))
        until = datetime.now(UTC) + LEASE
        self._connection.execute(renewed.values(leased_until=until), {"names": names})

    def give_back(self, names: Collection[str]) -> None:
        """End these leases, and do not count an attempt that was no fault of the posts."""
        held = _NAMED.where(posts.c.leased_until.is_not(None))
        earlier = sa.case((posts.c.attempts > 0, posts.c.attempts - 1), else_=0)
        self._connection.execute(held.values(leased_until=None, attempts=earlier), {"names": names})

    def fail(self, names: Collection[str], cause: str) -> list[str]:
        """End the leases of a batch on which the model raised. Return the posts now set aside."""
        counted = sa.case((posts.c.attempts > 0, posts.c.attempts), else_=1)
        failed = _NAMED.where(posts.c.is_due).values(leased_until=None, attempts=counted)
        self._connection.execute(failed, {"names": names})
        return self._set_aside(names, cause)

    def held(self, among_names: Collection[str] | None = None) -> set[str]:
        """The due posts that are leased, or were when their process was killed."""
        held = sa.select(posts.c.name).where(
            IS_DUE, ~_is_waiting, posts.c.leased_until.is_not(None)
        )
        held = held if among_names is None else held.where(IS_NAMED)
        return set(self._connection.scalars(held, {"names": among_names}))

    def _ready(self, threads: Collection[str] | None, most: int) -> dict[str, StoredPost]:
        ready = _READY if threads is None else _READY_IN_THREADS
        return load(self._connection, ready, threads=threads, most=most, now=datetime.now(UTC))

    def _take(self, ready: dict[str, StoredPost]) -> dict[str, StoredPost]:
        self._connection.execute(_TAKE, {"names": ready, "until": datetime.now(UTC) + LEASE})
        return ready

    def _claim_suspects(self, ready: dict[str, StoredPost]) -> dict[str, StoredPost]:
        """Take those that were in a batch that failed, in ever smaller batches."""
        attempts = max(stored.attempts for stored in ready.values())
        names = [name for name, stored in ready.items() if stored.attempts == attempts]
        suspects = {name: ready[name] for name in names[: _SMALL_BATCH if attempts == 1 else 1]}
        for name in self._set_aside(suspects, _NEVER_REPORTED):
            suspects[name] = suspects[name]._replace(failure=_NEVER_REPORTED)
        return self._take(suspects)

    def _set_aside(self, names: Collection[str], cause: str) -> list[str]:
        """They stay due, so that they get their places and their replies stop waiting."""
        spent = _NAMED.where(posts.c.attempts >= _MOST_ATTEMPTS).values(failure=cause, attempts=0)
        return list(self._connection.scalars(spent.returning(posts.c.name), {"names": names}))
