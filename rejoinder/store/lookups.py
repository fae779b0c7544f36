"""The workers' requests to the ingestor."""

from collections.abc import Collection, Mapping
from datetime import datetime

import sqlalchemy as sa

from rejoinder.store.bulk import upsert
from rejoinder.store.schema import lookups


class Lookups:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def ask(self, due_at: Mapping[str, datetime], *, is_missing: bool) -> None:
        rows = [{"name": n, "is_missing": is_missing, "due_at": due_at[n]} for n in sorted(due_at)]
        upsert(self._connection, lookups, rows)

    def due(self, now: datetime, limit: int) -> list[str]:
        """Missing posts first, since replies are waiting for them."""
        names: list[str] = []
        for is_missing in (True, False):
            names += self._connection.scalars(
                sa.select(lookups.c.name)
                .where(lookups.c.is_missing == is_missing, lookups.c.due_at <= now)
                .order_by(lookups.c.due_at)
                .limit(limit - len(names))
            )
        return names

    def drop(self, names: Collection[str], due_by: datetime | None = None) -> None:
        """With `due_by`, a request that has been renewed for later stays."""
        named = lookups.delete().where(lookups.c.name.in_(names))
        self._connection.execute(named.where(lookups.c.due_at <= due_by) if due_by else named)
