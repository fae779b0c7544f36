"""The scope: which comments a page is about, and whose results for them.

It is read from the address and written back in full, with every default resolved. A page's figures,
its links and the command that repeats it all come from it, so they cannot disagree.
"""

import shlex
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any

import pandas as pd

from rejoinder import trends
from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.domain.stance import STANCES
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.search import ABUSE_MEASURES, Search
from rejoinder.store.browsing import Browser
from rejoinder_dashboard.address import ANY, Address, Parameters, option_named, spell_moment, url

# The automatic period. It keeps a page's cost the same however large the store grows.
LATEST_POSTS = 20_000

AUTOMATIC, ALL_TIME, DATES = "automatic", "all", "dates"
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
PERIODS = {AUTOMATIC: "Automatic"} | {name: f"Latest {name}" for name in _DAYS}
PERIODS |= {ALL_TIME: "All time", DATES: "Between dates"}

MARKS = (*ABUSE_MEASURES, *(signal.name for signal in SIGNALS), *TAG_NAMES)
REMOVED = "removed"
AMONG = {"all": "All comments", "tagged": "Tagged ones", "scored": "Scored ones"}


class Extent(IntEnum):
    """How much of a scope a page has. Each has all that the one before it has."""

    NOW = 0  # the active model, whichever that is
    MODEL = 1
    COMMUNITY = 2  # one, and a period
    COMMUNITIES = 3
    FILTERS = 4


@dataclass(frozen=True, slots=True)
class Scope:
    model: str
    search: Search
    period: str = DATES  # how its dates were chosen

    def narrowed(self, **parts: Any) -> "Scope":
        """Gives the scope with other parts of its `Search`."""
        return Scope(self.model, replace(self.search, **parts))

    def parameters(self, extent: Extent) -> Parameters:
        search = self.search
        written: dict[str, str | list[str] | None] = {}
        if extent >= Extent.COMMUNITY:
            written["subreddit"] = list(search.subreddits) or ANY
            written["period"] = self.period
            written["since"] = spell_moment(search.since)
            written["before"] = spell_moment(search.before)
        if extent >= Extent.FILTERS:
            written |= {
                "among": among(search),
                "text": search.text,
                "in_thread": search.thread_id,
                "with": REMOVED if search.is_removed else search.tag,
                "parent_with": search.parent_tag,
                "stance": search.stance,
            }
        return written | {"model": self.model if extent >= Extent.MODEL else None}

    def url(self, page: str, extent: Extent = Extent.MODEL, **own: str | None) -> str:
        return url(page, {**own, **self.parameters(extent)})

    def tab(self, page: str, extent: Extent) -> str:
        """Gives another page's address. One that narrows it to a community finds its own dates."""
        is_narrowed = extent == Extent.COMMUNITY and len(self.search.subreddits) != 1
        dates = dict.fromkeys(("since", "before") * (is_narrowed and self.period != DATES))
        return url(page, {**self.parameters(extent), **dates})

    def listing(self, **parts: Any) -> str:
        """Gives the address that lists its comments, or those that also have these parts."""
        return self.narrowed(**parts).url("search", Extent.FILTERS)

    def counted_in(self, measure: str) -> str:
        """Gives the address that lists a score's scored comments, or those that make a share."""
        is_score = measure in (trends.RESPONSIVENESS, trends.STANDARDISED)
        return self.listing(is_scored=True) if is_score else self.listing(tag=measure)

    def command(self, *words: str) -> str:
        """Spells a command with its period."""
        for flag, at in (("--since", self.search.since), ("--until", self.search.before)):
            words += (flag, spell_moment(at)) if at else ()
        return shlex.join(["rejoinder", *words])

    @property
    def community_flags(self) -> list[str]:
        return [f"--subreddit={name}" for name in self.search.subreddits]

    @property
    def dates(self) -> str:
        """Says its period in words."""
        since, before = (at and spell_time(at) for at in (self.search.since, self.search.before))
        if since and before:
            return f"{since} to {before} UTC"
        return f"from {since} UTC" if since else f"before {before} UTC" if before else "all time"


def spell_time(at: datetime) -> str:
    return f"{at:%d %b %Y, %H:%M}".removesuffix(", 00:00")


def among(search: Search) -> str:
    return "scored" if search.is_scored else "all" if search.untagged_too else "tagged"


def read_scope(
    address: Address, extent: Extent, model: str, totals: pd.DataFrame, browser: Browser
) -> Scope:
    """Resolves an address. `totals` is `Reader.totals`, by community."""
    if extent < Extent.COMMUNITY:
        return Scope(model, Search())
    known, asked = list(totals.index), [name for name in address.all("subreddit") if name != ANY]
    names = tuple(dict.fromkeys(option_named("community", name, known) for name in asked))
    if extent == Extent.COMMUNITY:
        names = names[:1] or (known[0],)

    period = address.one_of("period", PERIODS)
    since, before = address.moment("since"), address.moment("before")
    is_pinned = bool(address.text("since") or before)
    last_hour = totals["last_hour"][list(names or known)].max()
    if period == AUTOMATIC and not is_pinned:
        name = names[0] if len(names) == 1 else None
        since = automatic_start(browser, name, last_hour, for_charts=extent == Extent.COMMUNITY)
    elif period not in (AUTOMATIC, DATES):
        start = None
        if period in _DAYS and last_hour > UNKNOWN_TIME:
            start = last_hour + timedelta(days=-_DAYS[period], hours=1)
        if not is_pinned:
            since = start
        elif (since, before) != (start, None):
            period = DATES  # it was the latest week when the address was made
    search = Search(subreddits=names, since=since, before=before)
    return Scope(model, _filtered(search, address) if extent == Extent.FILTERS else search, period)


def automatic_start(
    browser: Browser,
    subreddit: str | None,
    last_hour: datetime,
    for_charts: bool,
    posts: int | None = None,
) -> datetime | None:
    """Gives the start of the latest posts. Charts also leave out a few from long before."""
    # An earlier model's results may end long before the latest post.
    end = last_hour + timedelta(hours=1)
    since = browser.start_of_latest(posts or LATEST_POSTS, subreddit, end)
    since = None if since == UNKNOWN_TIME else since
    if for_charts and subreddit and len(hours := browser.hours(subreddit, since)):
        kept = trends.without_stragglers(hours)
        since = kept["hour"].min() if len(kept) < len(hours) else since
    return since


def _filtered(search: Search, address: Address) -> Search:
    def chosen(name: str, *options: str) -> str | None:
        value = address.one_of(name, [ANY, *options])
        return None if value == ANY else value

    mark, kind = chosen("with", *MARKS, REMOVED), address.one_of("among", AMONG)
    return replace(
        search,
        text=address.text("text")[:200] or None,
        thread_id=address.text("in_thread") or None,
        tag=None if mark == REMOVED else mark,
        is_removed=mark == REMOVED,
        parent_tag=chosen("parent_with", *MARKS),
        stance=chosen("stance", *STANCES),
        is_scored=kind == "scored",
        untagged_too=kind == "all",
    )
