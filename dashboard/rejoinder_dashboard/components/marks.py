"""Dates that people have marked on a community's charts."""

from collections.abc import Iterator
from datetime import UTC, datetime, time

import pandas as pd
import streamlit as st

from rejoinder_dashboard.components import markup
from rejoinder_dashboard.visit import refuse, save, show_failure


def _each_mark(notes: pd.DataFrame) -> Iterator[tuple[datetime, str]]:
    for at, text in zip(notes["at"], notes["text"], strict=True):
        yield from ((at, line) for line in text.splitlines())


def form(subreddit: str, notes: pd.DataFrame) -> None:
    name = f"marks of {subreddit}"
    day_key, text_key = f"day of {name}", f"text of {name}"

    def mark() -> None:
        day, text = st.session_state[day_key], st.session_state[text_key]
        if not (day and text.strip()):
            refuse(name, "Nothing was marked. Give both a date and what happened.")
        elif save(name, lambda to: to.mark(subreddit, datetime.combine(day, time(), UTC), text)):
            st.session_state[day_key], st.session_state[text_key] = None, ""

    def unmark(at: datetime, text: str) -> None:
        save(name, lambda feedback: feedback.unmark(subreddit, at, text))

    st.markdown("**Mark a date on the charts**")
    with st.form(name, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.date_input("Date (UTC)", None, "1970-01-02", key=day_key, format="YYYY-MM-DD")
        st.text_input("What happened", key=text_key, max_chars=80, placeholder="A new rule")
        st.form_submit_button("Mark", on_click=mark)
    show_failure(name)
    for at, text in _each_mark(notes):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(markup.quiet(f"{at:%d %b %Y}: {text}"))
            st.button("Remove", f"{at} {text}", on_click=unmark, args=[at, text], type="tertiary")
