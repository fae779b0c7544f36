"""Controls whose values live in the URL, so that a view can be shared."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import streamlit as st

from rejoinder.domain import alerts
from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tags import SIGNALS, TAGS
from rejoinder.search import ABUSE, Search, moment

if TYPE_CHECKING:
    from rejoinder_dashboard.frame import Shown

ANY = "*"

# The automatic period. It keeps a page's cost the same however large the store grows.
LATEST_POSTS = 20_000

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_PERIODS = {"automatic": "Automatic", "all": "All time", "dates": "Between dates"} | {
    name: f"Latest {name}" for name in _DAYS
}
_LABELS = {ABUSE: "Abuse"} | {kind: alerts.label(kind) for kind in ABUSE_KINDS}
_LABELS |= {signal.name: signal.label for signal in SIGNALS}


def choose(label: str, key: str, options: Sequence[str], spell: Callable[[str], str] = str) -> str:
    """A select box that starts from the URL, or else the first option, and writes to the URL."""
    if st.session_state.get(key) not in options:
        asked = st.query_params.get(key)
        st.session_state[key] = asked if asked in options else options[0]

    def remember() -> None:
        st.query_params[key] = st.session_state[key]

    # Another page may have made the choice.
    if st.session_state[key] != st.query_params.get(key, options[0]):
        remember()
    return st.selectbox(
        label, options, key=key, format_func=spell, on_change=remember, persist_state="session"
    )


def choose_start(label: str, count: int, a_page: int) -> int:
    """The place at which a page of a long list starts."""
    with st.container(width=240):
        if count <= a_page:
            return 0
        starts = [str(first) for first in range(1, count + 1, a_page)]
        return int(choose(label, "from", starts, lambda first: f"From {int(first):,}")) - 1


def choose_moment(label: str, key: str, default: datetime | None = None) -> datetime | None:
    hint = f"{default:%Y-%m-%d %H:%M}" if default else "Any, or YYYY-MM-DD HH:MM"
    typed = st.text_input(f"{label} (UTC)", key=key, placeholder=hint, bind="query-params")
    return moment(label, typed.strip()) or default


def choose_scope(shown: "Shown", any_subreddit: bool = False) -> Search:
    """A subreddit and a period, in a row of controls."""
    names = [*[ANY] * any_subreddit, *shown.subreddits.index]
    with st.container(horizontal=True):
        name = choose("Community", "subreddit", names, lambda n: "All" if n == ANY else n)
        subreddits = () if name == ANY else (name,)
        period = choose("Period", "period", list(_PERIODS), _PERIODS.__getitem__)
        since = before = None
        if period == "dates":
            since, before = choose_moment("From", "since"), choose_moment("Before", "before")
    with st.container():
        if period == "automatic" and (since := automatic_start(shown, *subreddits)):
            st.caption(f"The latest {LATEST_POSTS:,} posts or so. Another period shows older ones.")
    if period in _DAYS:
        last_hour = shown.subreddits["last_hour"][list(subreddits or shown.subreddits.index)].max()
        since = last_hour + timedelta(days=-_DAYS[period], hours=1)
    return Search(subreddits=subreddits, since=since, before=before)


def automatic_start(shown: "Shown", subreddit: str | None = None) -> datetime | None:
    last_hours = shown.subreddits["last_hour"]
    last_hour = last_hours[subreddit] if subreddit else last_hours.max()
    # An earlier model's results may end long before the latest post.
    start = shown.comments.start_of_latest(LATEST_POSTS, subreddit, last_hour + timedelta(hours=1))
    return start and start.replace(minute=0, second=0)


def as_parameters(search: Search) -> dict[str, str]:
    """The URL parameters that show this search."""
    parameters = {
        "subreddit": next(iter(search.subreddits), ANY),
        "period": "dates" if search.since or search.before else "all",
        "since": search.since and f"{search.since:%Y-%m-%d %H:%M}",
        "before": search.before and f"{search.before:%Y-%m-%d %H:%M}",
        "in_thread": search.thread_id,
        "with": "removed" if search.is_removed else search.tag,
        "parent_with": search.parent_tag,
        "stance": search.stance,
    }
    return {name: value for name, value in parameters.items() if value}


def spell_tag(card: ModelCard, name: str) -> str:
    """A tag, a signal or abuse in plain words, marked if the model is weak at it."""
    words = f"{TAGS[name].label} ({name})" if name in TAGS else _LABELS[name]
    return words + " ⚠ weak" * card.is_weak(name)
