"""A community's pulse: its latest comments against those before them, never against another's."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import pandas as pd
import streamlit as st

from rejoinder import trends
from rejoinder.comparison import Comparison, compare
from rejoinder.search import ABUSE, Search
from rejoinder.store.rollup import start_of_hour
from rejoinder.trends import RESPONSIVENESS
from rejoinder_dashboard.address import spell_moment, url
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.chips import MEASURES, number_format
from rejoinder_dashboard.components.inline_charts import sparkline
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.palette import COLOURS
from rejoinder_dashboard.scope import Extent, Scope, automatic_start, spell_time
from rejoinder_dashboard.visit import Visit, reader

LATEST_POSTS = 12_000  # with fewer, a busy forum's last third has too few threads for an interval
_LATEST_SHARE = 1 / 3
_HOUR = timedelta(hours=1)
_LEAST_RANGES = {RESPONSIVENESS: 0.2, "hostile": 0.2, ABUSE: 0.05}
_WIDTHS = {"hour": timedelta(days=2), "day": timedelta(days=60), "week": timedelta(days=400)}


def card(visit: Visit, subreddit: str, condition: str) -> str:
    """Draws a community's pulse under its name and its `condition`, which is HTML."""
    comments, last_hour = (visit.totals[column][subreddit] for column in ("comments", "last_hour"))
    name = markup.link(url("trends", {"subreddit": subreddit}), subreddit)
    marked = [at.to_pydatetime() for at in visit.reader.notes(subreddit)["at"]]
    figures = _figures(visit.scope.model, subreddit, marked, last_hour, int(comments))
    return f'<section class="rj-pulse"><h3>{name}</h3>{condition}{figures}</section>'


def latest_mark(marked: Iterable[datetime], hours: pd.Series) -> datetime | None:
    """Gives the latest marked date that has some of these hours on each side of it."""
    return max((at for at in marked if (hours < at).any() and (hours >= at).any()), default=None)


def split_of(rollup: pd.DataFrame, later_share: float) -> datetime | None:
    """Gives the hour from which about that share of the comments were written."""
    by_hour = rollup.groupby("hour")["comments"].sum()
    if len(by_hour) < 2:
        return None
    split: datetime = (by_hour.cumsum() > by_hour.sum() * (1 - later_share)).idxmax()
    return max(split, by_hour.index[1])


# `comments` is part of the key, so that a new comment shows at once. An edit waits for the `ttl`.
@st.cache_data(ttl=30, max_entries=64, show_spinner=False)
def _figures(
    model: str, subreddit: str, marked: list[datetime], last_hour: datetime, comments: int
) -> str:
    since = automatic_start(reader().browser(model), subreddit, last_hour, True, LATEST_POSTS)
    if since and since != start_of_hour(since):
        # Part of an hour would be counted comment by comment, and a past takes two hours.
        since = min(start_of_hour(since) + _HOUR, last_hour - _HOUR)
    rollup = reader().rollup(subreddit, since, model)
    split = latest_mark(marked, rollup["hour"]) or split_of(rollup, _LATEST_SHARE)
    if split is None:
        return markup.quiet("Its comments do not span two hours yet, so it has no past to show.")
    scope = Scope(model, Search(subreddits=(subreddit,), since=rollup["hour"].min()))
    span = rollup["hour"].max() - rollup["hour"].min()
    width = next((width for width, most in _WIDTHS.items() if span <= most), "month")
    sides = rollup[rollup["hour"] < split], rollup[rollup["hour"] >= split]

    rows = ""
    for measure, least_range in _LEAST_RANGES.items():
        found = compare(*sides, measure)
        if found.second.value is not None:
            value = format(found.second.value, number_format(measure))
            line = sparkline(trends.trend(rollup, measure, width), COLOURS[measure], least_range)
            listing = scope.narrowed(since=split).counted_in(measure)
            rows += (
                f'<div class="rj-reading"><div>{MEASURES[measure]}{_change(found)}</div>'
                f"<div>{line}</div>{markup.around(listing, value, 'rj-value')}</div>"
            )
    both = Link(scope.url("compare", Extent.COMMUNITY, split=spell_moment(split)), "Compare")
    earlier = sides[0]["comments"].sum()
    basis = f"From {spell_time(split)} UTC, against the {earlier:,} comments before"
    return f'<div class="rj-readings">{rows}</div>{markup.quiet(basis, both)}'


def _change(found: Comparison) -> str:
    if found.first.value is None:
        return markup.quiet("Not measured before")
    was = format(found.first.value, number_format(found.measure))
    if found.low is None or found.high is None:
        return markup.quiet(f"Was {was}; too few threads to tell")
    if found.low <= 0 <= found.high:
        return markup.quiet(f"No clear change from {was}")
    return f'<div class="rj-change">{"▲ Up" if found.low > 0 else "▼ Down"} from {was}</div>'
