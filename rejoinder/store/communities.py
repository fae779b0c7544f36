"""Each community's one spelling, so that `Town` and `town` are never counted apart."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from rejoinder.store.bulk import among
from rejoinder.store.database import insert
from rejoinder.store.schema import communities

_KNOWN = sa.select(*communities.c["key", "subreddit"]).where(among(communities.c.key, "keys"))


def spelled(subreddit: str) -> sa.ScalarSelect[str]:
    """The store's spelling of a name in any case, for use in a query."""
    return sa.select(communities.c.subreddit).filter_by(key=subreddit.lower()).scalar_subquery()


class Communities:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def register(self, subreddits: Iterable[str]) -> dict[str, str]:
        """Map each name to the store's spelling of it, which is the first that the store met."""
        keys = {name: name.lower() for name in subreddits}
        known = self._spellings(keys.values())
        if new := [{"key": key, "subreddit": n} for n, key in keys.items() if key not in known]:
            first_wins = insert(self._connection, communities).on_conflict_do_nothing()
            # Workers share rows, so one order rules out deadlock.
            self._connection.execute(first_wins, sorted(new, key=lambda row: row["key"]))
            known = self._spellings(keys.values())
        return {name: known[key] for name, key in keys.items()}

    def with_guessed_site(self, subreddits: Iterable[str]) -> set[str]:
        """Those that were stored before sites were, in the store's spelling."""
        keys = [name.lower() for name in subreddits]
        guessed = _KNOWN.where(communities.c.is_site_guessed)
        return {row.subreddit for row in self._connection.execute(guessed, {"keys": keys})}

    def _spellings(self, keys: Collection[str]) -> dict[str, str]:
        return dict(self._connection.execute(_KNOWN, {"keys": keys}).all())
