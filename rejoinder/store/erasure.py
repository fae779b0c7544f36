"""Purging: text and authors go for good, and results stay."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.store.bulk import among
from rejoinder.store.database import Database, lock
from rejoinder.store.schema import lookups, posts, trees, unwiped

# How much longer than a purge's age the context of newer posts may be kept.
CONTEXT_GRACE = timedelta(days=7)

_POSTS_A_TRANSACTION = 1000
_PAUSE_SECONDS = 0.02  # between batches, in which SQLite's other writers get their turn

_has_text = posts.c.body.is_not(None) | posts.c.title.is_not(None)
_writer = sa.func.coalesce(posts.c.author, posts.c.former_author)
_may_return = posts.c.is_removed & ~posts.c.is_final


@dataclass(frozen=True, slots=True)
class Purge:
    """Every part that is given must hold."""

    before: datetime | None = None
    threads: Sequence[str] = ()
    authors: Sequence[str] = ()  # pseudonyms
    site: str | None = None
    # Whether to keep what the posts since `before` answer, and their threads' opening posts.
    spares_context: bool = False
    hashed: Callable[[str, str], str] | None = None  # `Pseudonyms.hashed`, to find former authors

    def is_by_author(self, name: str, writer: str) -> bool:
        """Whether a post's stored writer, be that a pseudonym or its hash, is among `authors`."""
        hashes = (self.hashed(author, name) for author in self.authors) if self.hashed else ()
        return writer in self.authors or writer in hashes


@dataclass(slots=True)
class Purged:
    erased: int = 0
    context: int = 0  # old enough, and spared
    undated: int = 0  # kept, since nothing shows that they are old enough


class Erasure:
    def __init__(self, database: Database) -> None:
        self._database = database

    def run(self, purge: Purge, dry_run: bool) -> Purged:
        """Erases the posts from every query. `wiping.wipe` then clears the files of them."""
        purged = Purged()
        for rows in self._batches(purge):
            purged.context += sum(row.has_text and row.is_context for row in rows)
            purged.undated += sum(row.has_text and row.is_undated for row in rows)
            rows = [row for row in rows if not (row.is_context or row.is_undated)]
            purged.erased += sum(row.has_text for row in rows)
            if rows and not dry_run:
                self._erase([row.name for row in rows], {row.thread_id for row in rows})
                time.sleep(_PAUSE_SECONDS)
        return purged

    def sites(self) -> list[str]:
        return sorted(self._read(sa.select(posts.c.site).distinct()))

    def threads_named(self, ids: Sequence[str], url: str | None) -> list[str]:
        """Gives the ids that are stored, or else the thread of the post at that address."""
        threads = sa.select(posts.c.thread_id).distinct()
        found = self._read(threads.where(posts.c.thread_id.in_(ids)))
        return found or (self._read(threads.where(posts.c.url == url)) if url else [])

    def without_author(self, purge: Purge) -> int:
        """Counts the texts within its other filters that no author's name can find."""
        counted = sa.select(sa.func.count()).where(*_in_scope(purge), _has_text, _writer.is_(None))
        return int(self._read(counted)[0])

    def _batches(self, purge: Purge) -> Iterator[Sequence[sa.Row[*tuple[Any, ...]]]]:
        chosen = sa.select(
            *posts.c["name", "thread_id"],
            _writer.label("writer"),
            _has_text.label("has_text"),
            _is_context(purge).label("is_context"),
            _is_undated(purge).label("is_undated"),
        ).where(*_in_scope(purge), _has_text | _may_return)
        if purge.authors:
            may_be_hashed = posts.c.former_author.is_not(None)
            chosen = chosen.where(posts.c.author.in_(purge.authors) | may_be_hashed)
        last = ""
        while True:
            batch = chosen.where(posts.c.name > last).order_by(posts.c.name)
            with self._database.reading() as connection:
                rows = connection.execute(batch.limit(_POSTS_A_TRANSACTION)).all()
            if not rows:
                return
            yield [r for r in rows if not purge.authors or purge.is_by_author(r.name, r.writer)]
            last = rows[-1].name

    def _erase(self, names: list[str], threads: set[str]) -> None:
        gone = dict.fromkeys(("body", "title", "author", "former_author"))
        is_purged = posts.c.is_purged | posts.c.body.is_not(None)
        erased = posts.update().values(**gone, is_final=posts.c.is_removed, is_purged=is_purged)
        with self._database.transaction() as connection:
            lock(connection, list(threads))
            for change in (erased, trees.delete(), lookups.delete()):
                named = change.where(among(change.table.c.name, "names"))
                connection.execute(named, {"names": names})
            connection.execute(unwiped.insert())

    def _read(self, query: sa.Select[Any]) -> list[Any]:
        with self._database.reading() as connection:
            return list(connection.scalars(query))


def _in_scope(purge: Purge) -> Iterator[sa.ColumnElement[bool]]:
    if purge.before:
        yield posts.c.created_at < purge.before
    if purge.threads:
        yield posts.c.thread_id.in_(purge.threads)
    if purge.site:
        yield posts.c.site == purge.site


def _is_context(purge: Purge) -> sa.ColumnElement[bool]:
    """A new comment needs the opening post for its stance, and mostly joins a recent exchange."""
    if not (purge.spares_context and purge.before):
        return sa.false()
    newer = posts.alias("newer")
    # A post that is dated ahead is no sign of life.
    recent = sa.exists().where(newer.c.created_at.between(purge.before, datetime.now(UTC)))
    return sa.case(
        (posts.c.created_at < purge.before - CONTEXT_GRACE, sa.false()),
        (posts.c.parent.is_(None), recent.where(newer.c.thread_id == posts.c.thread_id)),
        else_=recent.where(newer.c.link == posts.c.name),
    )


def _is_undated(purge: Purge) -> sa.ColumnElement[bool]:
    """A post without a time is still at least as old as its copy, such as the file that held it."""
    if not purge.before:
        return sa.false()
    is_old_copy = posts.c.retrieved_at.between(1, int(purge.before.timestamp()))
    return (posts.c.created_at == UNKNOWN_TIME) & ~is_old_copy
