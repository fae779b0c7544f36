"""The script that Streamlit runs."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from rejoinder.errors import RejoinderError
from rejoinder_dashboard.frame import reader, stale_banner
from rejoinder_dashboard.views import (
    alert,
    alerts,
    audit,
    backtest,
    best,
    comment,
    compare,
    health,
    moves,
    search,
    thread,
    trends,
)

ASSETS = Path(__file__).parent / "assets"


def home() -> None:
    """Alerts once there are any. An address with filters is one for Trends."""
    has_alerts = False
    with suppress(RejoinderError), reader().alerts() as stored:
        has_alerts = bool(stored.latest(1))
    first = pages["alerts" if has_alerts and not st.query_params else "trends"]
    st.switch_page(first, query_params=st.query_params.to_dict())


def alerts_page() -> None:
    alerts.page(pages["alert"])


listed = {
    "alerts": ("Alerts", alerts_page),
    "trends": ("Trends", trends.page),
    "thread": ("Thread", thread.page),
    "best": ("Best", best.page),
    "search": ("Search", search.page),
    "compare": ("Compare", compare.page),
    "moves": ("Moves", moves.page),
    "backtest": ("Back-test", backtest.page),
    "audit": ("Audit", audit.page),
    "health": ("Health", health.page),
}
pages = {path: st.Page(draw, title=title, url_path=path) for path, (title, draw) in listed.items()}
for path, draw in (("alert", alert.page), ("comment", comment.page)):
    pages[path] = st.Page(draw, title=path.capitalize(), url_path=path, visibility="hidden")

st.set_page_config(page_title="Rejoinder", page_icon=str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
st.html(ASSETS / "style.css")
start = st.Page(home, title="Rejoinder", default=True, visibility="hidden")
chosen = st.navigation([start, *pages.values()], position="top")
stale_banner()
chosen.run()
