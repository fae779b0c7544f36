"""The script that Streamlit runs."""

from pathlib import Path

import streamlit as st

from rejoinder_dashboard.views import comment, thread, trends

ASSETS = Path(__file__).parent / "assets"

st.set_page_config(page_title="Rejoinder", page_icon=str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
st.html(ASSETS / "style.css")
st.navigation(
    [
        st.Page(trends.page, title="Trends", url_path="trends", default=True),
        st.Page(thread.page, title="Thread", url_path="thread"),
        st.Page(comment.page, title="Comment", url_path="comment", visibility="hidden"),
    ],
    position="top",
).run()
