"""What every page has: the store, one model version, a warning of stale data, and a refresh."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import wraps

import pandas as pd
import streamlit as st

import rejoinder
from rejoinder.analysis.diagnosis import faults
from rejoinder.domain.model_card import ModelCard
from rejoinder.settings import load_settings
from rejoinder.store.comments import Comments
from rejoinder.store.feedback import Feedback
from rejoinder.store.reader import Reader
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.scope import choose

REFRESH_SECONDS = 3
QUERY_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Shown:
    """The results that a page is about."""

    reader: Reader
    version: str
    subreddits: pd.DataFrame  # `Reader.totals`, by subreddit
    card: ModelCard

    @property
    def comments(self) -> Comments:
        return self.reader.comments(self.version)


@st.cache_resource(max_entries=1, show_spinner=False)
def reader() -> Reader:
    return Reader(load_settings().db, QUERY_SECONDS)


def titles_of(reader: Reader, thread_ids: Sequence[str]) -> dict[str, str]:
    return {thread_id: f"Thread {thread_id}" for thread_id in thread_ids} | reader.titles(
        thread_ids
    )


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except rejoinder.RejoinderError as error:
        st.html(markup.banner(str(error)))


def save(write: Callable[[Feedback], None]) -> None:
    """For a button's callback."""
    with errors_shown(), closing(Feedback(load_settings().db)) as feedback:
        write(feedback)


@st.fragment(run_every=2 * REFRESH_SECONDS)
def stale_banner() -> None:
    try:
        found = faults(reader().status(), datetime.now(UTC))
    except rejoinder.RejoinderError:
        found = ["The store cannot be read."]
    if found:
        st.html(markup.banner(" ".join(["This data may be stale.", *found]), page="health"))


def still_page(draw: Callable[[Shown], None]) -> Callable[[], None]:
    """For reading and typing. It changes only when asked to."""

    @wraps(draw)
    def page() -> None:
        with errors_shown():
            version = _version()
            subreddits = reader().totals(version).set_index("subreddit")
            if version is None or subreddits.empty:
                st.info(
                    "No comment has been tagged yet. Fill this store with `rejoinder replay PATH` "
                    "or `rejoinder watch SUBREDDIT`, or look around with `rejoinder demo`."
                )
            else:
                draw(Shown(reader(), version, subreddits, reader().card(version)))

    return page


def live_page(draw: Callable[[Shown], None]) -> Callable[[], None]:
    return refreshing(still_page(draw))


def refreshing(draw: Callable[[], None]) -> Callable[[], None]:
    @wraps(draw)
    def page() -> None:
        st.fragment(redraw, run_every=st.session_state.setdefault("refresh", REFRESH_SECONDS))()

    def redraw() -> None:
        started = time.thread_time()
        draw()
        # On a long period, an open tab must not keep a core busy.
        spent, pause = time.thread_time() - started, st.session_state["refresh"]
        if spent > pause / 2 or (pause > REFRESH_SECONDS and spent < pause / 16):
            st.session_state["refresh"] = max(4 * spent, REFRESH_SECONDS)
            st.rerun()

    return page


def _version() -> str | None:
    versions = list(reader().model_versions()["version"])
    with st.container(width=320):
        if len(versions) < 2:
            return next(iter(versions), None)
        chosen = choose("Model", "model", ["active", *versions[1:]])
    return str(versions[0]) if chosen == "active" else chosen
