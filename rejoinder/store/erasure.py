"""Purging: text and authors go for good, and results stay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from rejoinder.store.database import Database, lock
from rejoinder.store.schema import lookups, posts, trees

_POSTS_A_TRANSACTION = 1000


@dataclass(frozen=True, slots=True)
class Purge:
    """Every part that is given must hold."""

    before: datetime | None = None
    threads: Sequence[str] = ()
    authors: Sequence[str] = ()  # pseudonyms


def erase(database: Database, purge: Purge, dry_run: bool) -> Iterator[int]:
    """Yields the posts in each batch, as it is committed."""
    chosen = [sa.or_(posts.c.body.is_not(None), posts.c.title.is_not(None))]
    if purge.before:
        chosen.append(posts.c.created_at < purge.before)
    if purge.threads:
        chosen.append(posts.c.thread_id.in_(purge.threads))
    if purge.authors:
        chosen.append(posts.c.author.in_(purge.authors))

    batch = sa.select(posts.c.name, posts.c.thread_id).where(*chosen).order_by(posts.c.name)
    names = [""]
    while names:
        with database.transaction() as connection:
            after = batch.where(posts.c.name > names[-1]).limit(_POSTS_A_TRANSACTION)
            rows = connection.execute(after).all()
            names = [row.name for row in rows]
            if not dry_run:
                lock(connection, [row.thread_id for row in rows])
                erased = posts.update().where(posts.c.name.in_(names))
                connection.execute(erased.values(body=None, title=None, author=None))
                for table in (trees, lookups):
                    connection.execute(table.delete().where(table.c.name.in_(names)))
        yield len(names)
    if not dry_run:
        database.forget_old_rows()
