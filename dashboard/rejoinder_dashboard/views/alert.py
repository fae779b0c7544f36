"""Alert: one branch's chain, where it turned and why, and what to do about it."""

from datetime import UTC, datetime

import streamlit as st

from rejoinder.domain.alerts import Alert, State, one_for_each_branch, turning_point
from rejoinder.domain.post import COMMENT, bare_id
from rejoinder.domain.tags import labels
from rejoinder_dashboard.components import markup, posts
from rejoinder_dashboard.components.tree import Node, as_listed, at_places, reading_order
from rejoinder_dashboard.frame import Shown, save, still_page
from rejoinder_dashboard.views.alerts import describe

_CHAIN = 8
_MOST_ABUSIVE = 50
_ACTIONS = {
    State.CLAIMED: "Claim",
    State.HANDLED: "Handled",
    State.MISTAKEN: "Mistaken",
    State.SNOOZED: "Snooze for an hour",
    State.OPEN: "Reopen",
}


@still_page
def page(shown: Shown) -> None:
    branch = COMMENT + st.query_params.get("branch", "")
    with shown.reader.alerts() as stored:
        alerts, verdicts = stored.of_branches([branch]), stored.verdicts(branch)
        clock, now = stored.clock(), datetime.now(UTC)
    if not alerts:
        st.info("There is no such alert. Its branch may have joined another: see Alerts.")
        return
    (alert,) = one_for_each_branch(alerts, clock, now)
    alerts.sort(key=lambda each: each is not alert)
    st.html(
        markup.heading(alert.title or f"Thread {alert.thread_id}", "")
        + "".join(
            posts.alert_chip(each.abuse) + markup.quiet(describe(each, each.state(clock, now)))
            for each in alerts
        )
    )
    place = {"subreddit": alert.subreddit, "thread": alert.thread_id, "branch": bare_id(branch)}
    links = (
        markup.outside_link(alert.url, "Open the comment") if alert.url else "",
        markup.link("thread", place, "See the whole branch"),
    )
    st.html(" · ".join(filter(None, links)))

    _actions(alerts)
    above = shown.comments.chain(alert.comment, _CHAIN)
    chain = at_places(above, reading_order(above))
    threshold = shown.reader.alert_threshold(shown.version) or 1
    st.html(posts.draw(chain, shown.card, flags=_flags(alert, chain, threshold)))
    others = shown.comments.abusive(branch, _MOST_ABUSIVE)
    if len(others := others[~others["name"].isin(above["name"])]):
        st.markdown("**Other abuse in this branch**, the newest first")
        st.html(posts.draw(as_listed(others), shown.card, in_context=False))
    if verdicts:
        rows = (
            (
                f"{v.given_at:%d %b %Y, %H:%M}",
                v.kind.words,
                v.state.capitalize(),
                v.moderator,
                v.note,
            )
            for v in verdicts
        )
        st.html(markup.table(("When (UTC)", "Alert", "Marked", "By", "Note"), rows, wraps=True))


def _flags(alert: Alert, chain: list[Node], threshold: float) -> dict[str, str]:
    if alert.abuse:
        return {bare_id(alert.comment): "The alert points at this comment"}
    comments = [node for node in chain if "comment" in node.place]
    turn = comments[turning_point([node.risk for node in comments], threshold)]

    def flag(node: Node) -> str:
        why = ", ".join(labels(node.reasons)) or "faint signs of several tags, with its parent's"
        return f"{'Turning point' if node is turn else 'Risky'} (risk {node.risk or 0:.2f}): {why}"

    return {
        n.place["comment"]: flag(n) for n in comments if n is turn or (n.risk or 0) >= threshold
    }


def _actions(alerts: list[Alert]) -> None:
    def judge(state: State) -> None:
        moderator, note = st.session_state["moderator"], st.session_state["verdict_note"]
        st.session_state["verdict_note"] = ""
        save(lambda feedback: feedback.judge(alerts, state, moderator, note))

    with (
        st.form("verdict", enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Your name", key="moderator", max_chars=40, persist_state="session")
        st.text_input("Note", key="verdict_note", max_chars=500)
        for state, words in _ACTIONS.items():
            st.form_submit_button(words, on_click=judge, args=[state])
