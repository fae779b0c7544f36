"""Compare: two periods, or two subreddits."""

from dataclasses import replace
from datetime import datetime

import streamlit as st

from rejoinder.comparison import USUAL_MEASURES, compare
from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.tags import TAG_NAMES
from rejoinder.search import Search
from rejoinder.trends import RESPONSIVENESS, STANDARDISED
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.frame import Shown, still_page
from rejoinder_dashboard.scope import (
    as_parameters,
    automatic_start,
    choose,
    choose_moment,
    spell_tag,
)

_SCORES = {RESPONSIVENESS: "Responsiveness", STANDARDISED: "Responsiveness at equal length"}


@still_page
def page(shown: Shown) -> None:
    st.html(markup.heading("Compare", "Two periods of one community, or two communities"))
    sides = _choose_sides(shown)
    with st.container(width=420):
        tag = choose(
            "Also a tag",
            "tag",
            (*TAG_NAMES, *ABUSE_KINDS),
            lambda name: spell_tag(shown.card, name),
        )
    first, second = (
        shown.reader.rollup(s.subreddits[0], s.since, shown.version, s.before) for s in sides
    )
    if first.empty or second.empty:
        st.info("One side has no comment. Choose other dates.")
        return

    found = [compare(first, second, measure) for measure in (*USUAL_MEASURES, tag)]
    rows: list[list[str | Link]] = []
    for comparison in found:
        measure, *values, difference, interval = comparison.cells
        only = None if measure in _SCORES else measure
        links = (
            Link("search", as_parameters(replace(s, tag=only)), v)
            for s, v in zip(sides, values, strict=True)
        )
        name = _SCORES.get(measure) or spell_tag(shown.card, measure)
        rows.append([name, *links, difference, interval, shown.card.describe(only) if only else ""])
    header = ("Measure", "First", "Second", "Second less first", "95% interval", "The model")
    st.html(markup.table(header, rows, wraps=True))
    st.caption(
        f"First: {found[-1].first}. Second: {found[-1].second}. Intervals are clustered by thread. "
        "They allow for chance, and not for the model's errors or for a change of subject. "
        "Click a value for its comments."
    )


def _choose_sides(shown: Shown) -> list[Search]:
    keys, columns = ("first", "second"), st.columns(2, border=True)
    names = []
    for key, column in zip(keys, columns, strict=True):
        if key not in st.query_params and (elsewhere := st.session_state.get("subreddit")):
            st.session_state.setdefault(key, elsewhere)
        with column:
            names.append(choose(f"{key.capitalize()} community", key, list(shown.subreddits.index)))
    starts = [automatic_start(shown, name) for name in names]
    middle = _middle(shown, names[0], starts[0]) if names[0] == names[1] else None
    defaults = [(starts[0], middle), (middle or starts[1], None)]
    sides = []
    for key, column, name, (since, before) in zip(keys, columns, names, defaults, strict=True):
        with column, st.container(horizontal=True):
            since = choose_moment("From", f"{key}_since", since)
            sides.append(
                Search(
                    subreddits=(name,),
                    since=since,
                    before=choose_moment("Before", f"{key}_before", before),
                )
            )
    return sides


def _middle(shown: Shown, subreddit: str, since: datetime | None) -> datetime | None:
    """The latest marked date, or else the hour with half of the comments before it."""
    by_hour = shown.reader.rollup(subreddit, since, shown.version).groupby("hour")["comments"].sum()
    if len(by_hour) < 2:
        return None
    marked = [
        at
        for at in shown.reader.notes(subreddit)["at"]
        if by_hour.index[0] < at <= by_hour.index[-1]
    ]
    middle: datetime = marked[-1] if marked else (by_hour.cumsum() > by_hour.sum() / 2).idxmax()
    return max(middle, by_hour.index[1])
