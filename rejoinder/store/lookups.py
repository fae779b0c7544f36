"""The posts that are to be fetched by name: missing ones, and those collected live."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

import sqlalchemy as sa

from rejoinder.store.bulk import among, upsert
from rejoinder.store.schema import lookups


@dataclass(frozen=True, slots=True)
class Lookup:
    name: str
    site: str
    is_missing: bool  # or else it is checked again, for an edit, a deletion or an approval
    due_at: datetime
    attempts: int = 0  # in a row, that did not bring it


class Lookups:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def add(self, new: Iterable[Lookup]) -> None:
        """Books these, except where a post has a lookup already."""
        rows = [asdict(each) for each in sorted(new, key=lambda lookup: lookup.name)]
        upsert(self._connection, lookups, rows, "ignore")

    def replace(self, following: Mapping[str, Lookup | None]) -> None:
        """Sets each post's next lookup, or with None ends them."""
        if ended := [name for name, lookup in following.items() if not lookup]:
            named = lookups.delete().where(among(lookups.c.name, "names"))
            self._connection.execute(named, {"names": ended})
        rows = [asdict(lookup) for name in sorted(following) if (lookup := following[name])]
        upsert(self._connection, lookups, rows)

    def due(self, site: str, now: datetime, limit: int) -> list[Lookup]:
        """A site's due lookups: missing posts first, since replies are waiting for them."""
        found: list[Lookup] = []
        for is_missing in (True, False):
            rows = self._connection.execute(
                lookups.select()
                .where(lookups.c.site == site, lookups.c.is_missing == is_missing)
                .where(lookups.c.due_at <= now)
                .order_by(lookups.c.due_at)
                .limit(limit - len(found))
            )
            found += (Lookup(**row) for row in rows.mappings())
        return found
