"""Each community's one spelling, so that `Town` and `town` are never counted apart."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from rejoinder.store.bulk import among, upsert
from rejoinder.store.schema import communities

_KNOWN = sa.select(*communities.c["key", "subreddit", "site"]).where(
    among(communities.c.key, "keys")
)


def spelled(subreddit: str) -> sa.ScalarSelect[str]:
    """The store's spelling of a name in any case, for use in a query."""
    return sa.select(communities.c.subreddit).filter_by(key=subreddit.lower()).scalar_subquery()


class Communities:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def register(self, named: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Map each community, given with its site, to the store's name for it.

        That is the first spelling that the store met, or NAME@SITE if another site has the name.
        """
        keys = {(name, site): name.lower() for name, site in named}
        known = self._known(keys.values())
        if new := [
            {"key": key, "subreddit": name, "site": site}
            for (name, site), key in keys.items()
            if key not in known
        ]:
            # Workers share rows, so one order rules out deadlock.
            upsert(self._connection, communities, sorted(new, key=lambda row: row["key"]), "ignore")
            known = self._known(keys.values())
        names = {}
        for (name, site), key in keys.items():
            spelling, owner = known[key]
            if owner not in (None, site):
                (spelling,) = self.register([(f"{name}@{site}", site)]).values()
            names[name, site] = spelling
        return names

    def sites(self) -> set[str]:
        return set(filter(None, self._connection.scalars(sa.select(communities.c.site).distinct())))

    def with_guessed_site(self, subreddits: Iterable[str]) -> set[str]:
        """Those that were stored before sites were, in the store's spelling."""
        keys = [name.lower() for name in subreddits]
        guessed = _KNOWN.where(communities.c.is_site_guessed)
        return {row.subreddit for row in self._connection.execute(guessed, {"keys": keys})}

    def _known(self, keys: Collection[str]) -> dict[str, tuple[str, str | None]]:
        rows = self._connection.execute(_KNOWN, {"keys": keys})
        return {key: (spelling, site) for key, spelling, site in rows}
