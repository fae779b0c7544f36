"""The filters that commands share, checked against the store."""

import pandas as pd

from rejoinder.errors import RejoinderError
from rejoinder.search import Search, period
from rejoinder.store.reader import Reader
from rejoinder_stream.sources.source import subreddit_names

_NAMES_SHOWN = 10


def search_in(
    reader: Reader, subreddits: list[str] | None, since: str | None, until: str | None
) -> Search:
    """Its subreddits are spelled as the store has them. A name that one site has needs no site."""
    known = list(reader.totals()["subreddit"])
    found: list[str] = []
    for name in subreddit_names(subreddits or []):
        exact = [each for each in known if each.lower() == name]
        spellings = exact or [each for each in known if each.lower().rpartition("@")[0] == name]
        if len(spellings) > 1:
            raise RejoinderError(f"Several sites have {name}. Give one: {', '.join(spellings)}.")
        if not spellings:
            some = ", ".join(known[:_NAMES_SHOWN]) or "none yet"
            raise RejoinderError(
                f"The store has no community {name}. Give one that it has: {some}."
            )
        found += spellings
    if subreddits and not found:
        raise RejoinderError("A subreddit's name is empty. Give one.")
    first, before = period(since, until)
    return Search(subreddits=tuple(found), since=first, before=before)


def joined_rollup(reader: Reader, search: Search) -> pd.DataFrame:
    """Gives the rollup of the search's period and communities, or of all communities."""
    names = search.subreddits or list(reader.totals()["subreddit"]) or [""]
    rollups = [reader.rollup(name, search.since, before=search.before) for name in names]
    return pd.concat([each for each in rollups if len(each)] or rollups, ignore_index=True)
