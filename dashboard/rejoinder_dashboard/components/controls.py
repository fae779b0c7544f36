"""Controls that show what the address says, and change nothing but the address."""

import math
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from urllib.parse import unquote

import streamlit as st

from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder_dashboard.address import ANY, END_OF_TIME, Parameters, spell_moment
from rejoinder_dashboard.address_bar import is_new_request, typed_name
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.scope import AUTOMATIC, DATES, LATEST_POSTS, PERIODS, Extent
from rejoinder_dashboard.visit import Visit

_NAME_COOKIE, _LONGEST_NAME = "rejoinder_name", 40
_NO_DATES: Parameters = {"since": None, "before": None}
_OF_ONE_SCOPE: Parameters = dict.fromkeys(("split", "resume", "day"))


def take_changes() -> Parameters:
    """Gives what the controls have changed since the page was last drawn."""
    changes: Parameters = st.session_state.pop("changes", {})
    return changes


def bind(
    name: str, value: object, spell: Callable[..., object] = str, also: Parameters | None = None
) -> Callable[[], None]:
    """Gives the control keyed `name` the address's value, and returns its `on_change`."""
    # A drawing that was cut short may have set the value here, and never told the browser.
    if is_new_request() or name not in st.session_state or st.session_state[name] != value:
        st.session_state[name] = value

    def change() -> None:
        changed = {name: spell(st.session_state[name]), "page": None}
        st.session_state["changes"] = {**take_changes(), **(also or {}), **changed}

    return change


def select(
    visit: Visit,
    label: str,
    name: str,
    options: Mapping[str, str],
    also: Parameters | None = None,
    value: str | None = None,
) -> str:
    """Draws a select box for a parameter. `options` has each value's words, the default first."""
    value = value or visit.address.one_of(name, options)
    change = bind(name, value, also=also)
    st.selectbox(label, list(options), key=name, format_func=options.__getitem__, on_change=change)
    return value


def text(label: str, name: str, value: str | None) -> None:
    st.text_input(label, key=name, max_chars=200, on_change=bind(name, value or ""))


def moment(label: str, name: str, value: datetime | None) -> None:
    def spell(picked: datetime | None) -> str:
        return spell_moment(picked and picked.replace(tzinfo=UTC))

    change = bind(name, value and _for_picker(value), spell)
    ends = _for_picker(UNKNOWN_TIME), _for_picker(END_OF_TIME)
    st.datetime_input(
        f"{label} (UTC)", None, *ends, key=name, format="YYYY-MM-DD", on_change=change
    )


def _for_picker(at: datetime) -> datetime:
    return datetime.combine(at.date(), at.time().replace(second=0))


def scope(visit: Visit) -> None:
    """Draws the controls for the communities, the period and the model."""
    search, period = visit.scope.search, visit.scope.period
    names = sorted(visit.totals.index, key=str.lower)
    # A period that was worked out for one community is worked out again for the next.
    also = {**_OF_ONE_SCOPE, **({} if period == DATES else _NO_DATES)}
    if visit.extent == Extent.COMMUNITY:
        select(visit, "Community", "subreddit", {n: n for n in names}, also, search.subreddits[0])
    else:
        change = bind("communities", list(search.subreddits), also=also)

        def choose_communities() -> None:
            change()
            st.session_state["changes"]["subreddit"] = st.session_state["communities"] or ANY

        st.multiselect(
            "Communities", names, key="communities", placeholder="All", on_change=choose_communities
        )
    change_period = bind("period", period, also=_OF_ONE_SCOPE)

    def choose_period() -> None:
        change_period()
        if st.session_state["period"] != DATES:
            st.session_state["changes"] |= _NO_DATES

    st.selectbox(
        "Period",
        list(PERIODS),
        key="period",
        format_func=PERIODS.__getitem__,
        on_change=choose_period,
        help=f"Automatic starts with the latest {LATEST_POSTS:,} posts or so.",
    )
    if period == DATES:
        moment("From", "since", search.since)
        moment("Before", "before", search.before)
    if len(visit.versions) > 1:
        versions = {v: v + " (active)" * (v == visit.versions[0]) for v in visit.versions}
        select(visit, "Model", "model", versions, value=visit.scope.model)


def row() -> "st.delta_generator.DeltaGenerator":
    return st.container(horizontal=True, vertical_alignment="bottom", key="controls")


def heading(visit: Visit, title: str, detail: str) -> None:
    """Draws a page's title, and says which period it is about."""
    scope = visit.scope
    is_cut = scope.period == AUTOMATIC and scope.search.since
    more = Link(visit.here(period="all", since=ANY), "Show older comments too")
    st.html(markup.heading(title, f"{detail} · {scope.dates}", *[more] * bool(is_cut)))


def pages(visit: Visit, noun: str, count: int, size: int, first: int = 0) -> tuple[slice, str]:
    """Gives the part of a list to show, and the links to the rest. `first` is on the first page."""
    last = max(math.ceil(count / size), 1)
    number = min(int(visit.address.number("page", first // size + 1, 1, 10**9)), last)
    part = slice((number - 1) * size, min(number * size, count))
    if last == 1:
        return part, ""
    steps = {"« First": 1, "‹ Previous": number - 1, "Next ›": number + 1, "Last »": last}
    links = [
        Link(visit.here(page=str(to)), words)
        for words, to in steps.items()
        if 1 <= to <= last and to != number
    ]
    return part, markup.pager(f"{noun} {part.start + 1:,} to {part.stop:,} of {count:,}", links)


def your_name() -> str:
    """Asks for the visitor's name, which their browser remembers."""
    if (typed := typed_name()) is not None:
        st.session_state["name"] = typed[:_LONGEST_NAME]
    elif "name" not in st.session_state:
        remembered = unquote(st.context.cookies.get(_NAME_COOKIE, ""))
        st.session_state["name"] = remembered[:_LONGEST_NAME]
    name = st.text_input(
        "Your name", key="name", max_chars=_LONGEST_NAME, persist_state="session", width=220
    )
    return name.strip()


def command(visit: Visit, line: str) -> None:
    """Shows the command that gives the same figures. Commands read the active model."""
    if visit.is_active_model:
        st.html(markup.command(line))
