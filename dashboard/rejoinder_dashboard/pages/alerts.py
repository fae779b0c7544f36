"""Alerts: the branches with abuse, and those that are heating up, across communities."""

import streamlit as st

from rejoinder.domain.alerts import NEEDS_A_LOOK, Kind, State
from rejoinder.wording import counted, when
from rejoinder_dashboard.address import ANY
from rejoinder_dashboard.components import controls, markup
from rejoinder_dashboard.components.alert_list import MOST_LOADED, AlertList
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.visit import Visit

_A_PAGE = 40
_VIEWS = {"open": "Open and claimed", "all": "All, the latest first"} | {
    state.value: state.capitalize() for state in State if state not in NEEDS_A_LOOK
}
_KINDS = {ANY: "Both"} | {kind.value: kind.words for kind in Kind}


def draw(visit: Visit) -> None:
    title, boxes = st.columns([3, 2], vertical_alignment="bottom")
    with boxes, controls.row():
        kind = controls.select(visit, "Kind", "kind", _KINDS)
        view = controls.select(visit, "Show", "show", _VIEWS)
    loaded = AlertList.load(visit, with_expired=view != "open")
    states = NEEDS_A_LOOK if view == "open" else list(State) if view == "all" else [view]
    found = [alert for alert in loaded.in_states(states) if kind in (ANY, alert.kind)]
    if view != "open":
        found.sort(key=lambda alert: alert.flagged_at, reverse=True)

    detail = f"{counted(len(found), 'alert')} as of {when(loaded.clock)}"
    older = Link("backtest", f"among the latest {MOST_LOADED:,}; Back-test lists older ones")
    title.html(markup.heading("Branches that need a look", detail, *[older] * loaded.is_cut))
    with st.container():
        if visit.card.alert_threshold is None:
            st.info("This model has no forecaster. Run `rejoinder retag` to use the shipped one.")
        if not found:
            everything = Link("alerts?show=all", "See all alerts, expired ones too")
            st.html(markup.empty("No alert is in this state.", everything))
    part, pager = controls.pages(visit, "Alerts", len(found), _A_PAGE)
    st.html(f"<div>{loaded.draw(visit, found[part])}{pager}</div>")
    st.caption(
        "Abuse points at a comment that the model takes for an attack, hate or a threat. "
        "Heating up is a forecast: risk ranks how much a comment resembles the run-up to an "
        "attack, and most such branches do not end in one. The model errs, so read before you act."
    )
    if (view, kind) == ("open", ANY):
        controls.command(visit, "rejoinder alerts")
