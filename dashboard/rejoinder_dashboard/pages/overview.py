"""Overview: each community's pulse, the alerts that need someone, and the latest comments."""

from datetime import UTC, datetime

import streamlit as st

from rejoinder.analysis.diagnosis import conditions
from rejoinder.domain import demo
from rejoinder.domain.alerts import State
from rejoinder.search import Search
from rejoinder.store.health import Status
from rejoinder.wording import counted
from rejoinder_dashboard.address import url
from rejoinder_dashboard.components import chips, controls, markup, posts, pulse
from rejoinder_dashboard.components.alert_list import AlertList
from rejoinder_dashboard.components.markup import Link
from rejoinder_dashboard.components.tree import as_listed
from rejoinder_dashboard.visit import Visit

_COMMUNITIES, _ALERTS, _COMMENTS = 6, 5, 6
_PAST_ALERTS = 50


def draw(visit: Visit) -> None:
    status = visit.reader.status()
    with st.container():
        _demo(visit)
    _pulses(visit, status)
    left, right = st.columns(2, gap="medium")
    left.html(_alerts(visit))
    right.html(_latest(visit))


def _demo(visit: Visit) -> None:
    landmarks = visit.comments.texts([demo.FIRST_POST, demo.LAST_COMMENT])
    if demo.FIRST_POST not in landmarks:
        return
    title = "The three Demo communities are invented."
    if demo.LAST_COMMENT not in landmarks:
        st.html(markup.note(title, "Four days of their talk are playing through the real model."))
        return
    steps = (
        Link("alerts", "Read an alert, and mark it"),
        Link(url("trends", {"subreddit": demo.TOWN}), "See a parking scheme sour a town's talk"),
        Link(visit.scope.url("thread", thread=demo.LAST_THREAD), "Follow a quarrel on its map"),
    )
    then = "For your own data, run “rejoinder replay PATH” or “rejoinder watch SUBREDDIT”."
    st.html(markup.note(title, f"The demo has finished, so have a look around. {then}", steps))


def _pulses(visit: Visit, status: Status) -> None:
    known = conditions(status, datetime.now(UTC))
    tagged = [each for each in status.subreddits if each.subreddit in visit.totals.index]
    tagged.sort(key=lambda each: known[each.subreddit] not in chips.BROKEN)
    part, pager = controls.pages(visit, "Communities", len(tagged), _COMMUNITIES)
    cards = (
        pulse.card(visit, each.subreddit, chips.condition(each, known[each.subreddit]))
        for each in tagged[part]
    )
    workers = len(status.workers)
    tagging = f"{counted(workers, 'worker')} tagging" if workers else "no live collector is tagging"
    heading = markup.subheading(
        "Each community against its own past",
        f"{counted(visit.totals['comments'].sum(), 'comment')} tagged",
        f"{status.due:,} waiting" if status.due else "",
        Link("health", tagging),
    )
    st.html(f'{heading}<div class="rj-pulses">{"".join(cards)}</div>{pager}')


def _alerts(visit: Visit) -> str:
    recent = AlertList.load(visit, with_expired=False)
    found, claimed = recent.in_states([State.OPEN]), recent.in_states([State.CLAIMED])
    count = counted(len(found), "alert") + " or more" * recent.is_cut
    drawn = markup.subheading("Needs someone", Link("alerts", count) if found else "")
    drawn += recent.draw(visit, found[:_ALERTS]) or markup.empty("No alert is open.")
    room = max(_ALERTS - len(found), 0)
    if claimed := claimed[:room]:
        drawn += markup.subheading("Someone has it", Link("alerts", "See all"))
        drawn += recent.draw(visit, claimed)
    if not (room := room - len(claimed)):
        return drawn
    # An archive's alerts have mostly expired, and are still its most telling branches.
    past = AlertList.load(visit, with_expired=True, most=_PAST_ALERTS)
    expired = sorted(past.in_states([State.EXPIRED]), key=lambda alert: alert.flagged_at)[::-1]
    if expired := expired[:room]:
        drawn += markup.subheading("Expired lately", Link("alerts?show=expired", "See all"))
    return drawn + past.draw(visit, expired)


def _latest(visit: Visit) -> str:
    latest = visit.comments.search(Search(), _COMMENTS)
    titles = visit.titles(latest["thread_id"])
    heading = markup.subheading("The latest comments", Link("search", "Search"))
    return heading + posts.listed(visit, as_listed(latest), titles=titles, is_brief=True)
