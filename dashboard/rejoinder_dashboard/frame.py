"""What every page has: the store, a refresh, and choices that live in the URL."""

import time
from collections.abc import Callable, Sequence
from functools import wraps

import pandas as pd
import streamlit as st

import rejoinder
from rejoinder.settings import load_settings
from rejoinder.store.reader import Reader

REFRESH_SECONDS = 3


@st.cache_resource(max_entries=1, show_spinner=False)
def _reader() -> Reader:
    return rejoinder.open(load_settings().db)


def live_page(draw: Callable[[Reader, str, pd.DataFrame], None]) -> Callable[[], None]:
    """Redraws by itself. `draw` gets the store, one model version and that version's subreddits."""

    @wraps(draw)
    def page() -> None:
        st.fragment(redraw, run_every=st.session_state.setdefault("refresh", REFRESH_SECONDS))()

    def redraw() -> None:
        started = time.thread_time()
        try:
            reader = _reader()
            version = _version(reader)
            subreddits = reader.subreddits(version)
            if version is None or subreddits.empty:
                st.info(
                    "No comment has been tagged yet. This page fills in by itself once "
                    "`rejoinder replay PATH` writes to this store."
                )
            else:
                draw(reader, version, subreddits)
        except rejoinder.RejoinderError as error:
            st.error("The store cannot be read. This page keeps trying.")
            st.text(str(error))
        # On a large store, an open tab must not keep a core busy.
        spent = time.thread_time() - started
        if spent > st.session_state["refresh"] / 2:
            st.session_state["refresh"] = 4 * spent
            st.rerun()

    return page


def choose(label: str, key: str, options: Sequence[str], spell: Callable[[str], str] = str) -> str:
    """A select box that starts from the URL, or else the first option, and writes to the URL."""
    if st.session_state.get(key) not in options:
        asked = st.query_params.get(key)
        st.session_state[key] = asked if asked in options else options[0]

    def remember() -> None:
        st.query_params[key] = st.session_state[key]

    return st.selectbox(
        label, options, key=key, format_func=spell, on_change=remember, persist_state="session"
    )


def _version(reader: Reader) -> str | None:
    versions = list(reader.model_versions()["version"])
    if len(versions) < 2:
        return next(iter(versions), None)
    with st.container(width=320):
        chosen = choose("Model", "model", ["active", *versions[1:]])
    return str(versions[0]) if chosen == "active" else chosen
