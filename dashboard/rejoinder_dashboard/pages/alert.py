"""Alert: one branch's chain, where it turned and why, and what to do about it."""

from datetime import UTC, datetime

import streamlit as st

from rejoinder.domain.alerts import Alert, State, one_for_each_branch, turning_point
from rejoinder.domain.post import COMMENT, bare_id
from rejoinder.domain.tags import labels
from rejoinder_dashboard.address import AddressError
from rejoinder_dashboard.components import chips, controls, markup, posts
from rejoinder_dashboard.components.alert_list import describe, title
from rejoinder_dashboard.components.markup import Drawn, Link
from rejoinder_dashboard.components.tree import Node, at_places, is_comment, reading_order
from rejoinder_dashboard.visit import Visit, refuse, save, show_failure

_CHAIN, _A_PAGE = 8, 50
_ACTIONS = {
    State.CLAIMED: "Claim",
    State.HANDLED: "Handled",
    State.MISTAKEN: "Mistaken",
    State.SNOOZED: "Snooze for an hour",
    State.OPEN: "Reopen",
}


def draw(visit: Visit) -> None:
    branch = COMMENT + visit.address.text("branch")
    with visit.reader.alerts() as stored:
        alerts, verdicts = stored.of_branches([branch]), stored.verdicts(branch)
        clock, now = stored.clock(), datetime.now(UTC)
    if not alerts:
        raise AddressError("There is no such alert. Its branch may have joined another.")
    (alert,) = one_for_each_branch(alerts, clock, now)
    alerts.sort(key=lambda each: each is not alert)
    whole = visit.scope.url("thread", thread=alert.thread_id, comment=bare_id(alert.comment))
    outside = Drawn(markup.outside_link(alert.url, "Open the comment")) if alert.url else ""
    states = (
        f'<div class="rj-status">{chips.alert_chip(each.abuse)}'
        f"{markup.quiet(describe(each, each.state(clock, now)))}</div>"
        for each in alerts
    )
    heading = markup.heading(title(alert), Link(whole, "See the whole branch"), outside)
    said = posts.excerpt(visit.comments.texts([alert.comment]).get(alert.comment, ""))
    st.html(heading + "".join(states) + markup.quotation(said) * bool(said))
    _actions(alerts, alert.actions(clock, now))
    rows = [
        (f"{v.given_at:%d %b %Y, %H:%M}", v.kind.words, v.state.capitalize(), v.moderator, v.note)
        for v in verdicts
    ]
    with st.container():
        if rows:
            st.html(markup.table(("When (UTC)", "Alert", "Marked", "By", "Note"), rows, wraps=True))
    _comments(visit, alerts)


def _comments(visit: Visit, alerts: list[Alert]) -> None:
    alert = alerts[0]
    places = {place.name: place for place in reading_order(visit.browser.tree(alert.thread_id))}
    flagged = {
        name
        for each in alerts
        for name in visit.reader.browser(
            each.model_version if each.model_version in visit.versions else visit.scope.model
        ).flagged(each)
    }
    above = visit.comments.chain(alert.comment, _CHAIN)
    chain = at_places(above, [places[name] for name in above["name"] if name in places])
    flags = {node.place.name: _risk("Risky", node) for node in chain if node.place.name in flagged}
    comments = [node for node in chain if is_comment(node.place.name)]
    if alert.abuse:
        flags[alert.comment] = "The alert points at this comment"
    elif comments:
        threshold = visit.reader.alert_threshold(visit.scope.model) or 1
        turn = comments[turning_point([node.row["risk"] for node in comments], threshold)]
        flags[turn.place.name] = _risk("Turning point", turn)
    earlier = comments[0].place.level if comments else 0
    cut = f"{earlier:,} more above these are in the whole branch" if earlier else ""
    opening = posts.listed(visit, chain[: len(chain) - len(comments)], is_brief=True)
    heading = markup.subheading("How it came to this", cut)
    st.html(heading + opening + posts.listed(visit, comments, flags))

    rest = flagged - set(above["name"])
    if others := [place for name, place in places.items() if name in rest]:
        part, pager = controls.pages(visit, "Comments", len(others), _A_PAGE)
        nodes = at_places(visit.comments.named([p.name for p in others[part]]), others[part])
        drawn = posts.listed(visit, nodes, {n.place.name: _risk("Risky", n) for n in nodes})
        st.html(markup.subheading("Also flagged in this branch") + drawn + pager)


def _risk(words: str, node: Node) -> str:
    if node.row["abuse"]:
        return "Flagged for abuse"
    why = ", ".join(labels(node.row["reasons"])) or "faint signs of several tags, with its parent's"
    return f"{words} (risk {node.row['risk'] or 0:.2f}): {why}"


def _actions(alerts: list[Alert], allowed: list[State]) -> None:
    form = f"verdict on {alerts[0].branch}"
    note_key = f"note on {alerts[0].branch}"

    def judge(state: State) -> None:
        moderator, note = st.session_state["name"], st.session_state[note_key]
        if state not in allowed:  # a refresh came between the press and its arrival
            refuse(form, "This alert has just changed, so your mark was not saved. Look again.")
        elif save(form, lambda feedback: feedback.judge(alerts, state, moderator, note)):
            st.session_state[note_key] = ""

    with st.form(form, enter_to_submit=False):
        with controls.row():
            controls.your_name()
            st.text_input("Note", key=note_key, max_chars=500)
        with st.container(horizontal=True):
            for state, words in _ACTIONS.items():
                st.form_submit_button(
                    words,
                    on_click=judge,
                    args=[state],
                    type="primary" if state == State.HANDLED else "secondary",
                    disabled=state not in allowed,
                )
    show_failure(form)
