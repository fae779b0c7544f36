"""An address says all that its page shows, and nothing else does."""

from datetime import timedelta

import pytest

from rejoinder.domain.post import Gap
from rejoinder.store.writer import Store
from rejoinder_dashboard import scope
from tests.dashboard.town import DAY, town
from tests.dashboard.visiting import Tab
from tests.invented import START, AsWritten, comment


def test_a_shared_address_shows_the_same_after_the_store_has_changed(fill, monkeypatch):
    monkeypatch.setattr(scope, "LATEST_POSTS", 60)
    fill(town())
    first = Tab("compare")
    fill([*town("bigger"), comment("more", thread="biggert0", subreddit="bigger", body="0.1")])
    fill([comment("new", thread="t0", body="0.1", minute=3 * DAY)], tagger=AsWritten("second"))
    later = Tab(first.address)
    assert later.texts(".rj-table") == first.texts(".rj-table") != []
    assert "These are the results of an earlier model." in later.text
    assert "subreddit=bigger" in Tab("compare").address


def test_the_latest_day_of_a_shared_address_stays_that_day(fill):
    fill(town())
    first = Tab("search?period=day&with=Sarcasm")
    fill([comment("new", thread="t0", body="0.1", minute=3 * DAY)])
    later = Tab(first.address)
    assert (first.count, later.count, later.control("Period").value) == (25, 25, "dates")


def test_a_name_in_another_case_is_found_and_an_unknown_one_is_named(fill):
    fill([*town(), *town("field")])
    assert "subreddit=town" in Tab("moves?subreddit=TOWN").address
    assert Tab("thread?thread=T3").texts("h1") == ["Proposal 3"]
    assert Tab("search?with=sarcasm").count == 50
    for address in (
        "trends?subreddit=nowhere",
        "compare?other=nowhere",
        "thread?thread=nowhere",
        "thread?thread=t1&comment=nowhere",
        "comment?comment=nowhere",
        "search?model=nowhere",
        "search?with=nowhere",
        "best?since=nowhere",
        "backtest?threshold=nowhere",
    ):
        tab = Tab(address)
        assert "nowhere" in tab.texts(".rj-banner")[0], address
        assert tab.comments == tab.texts(".rj-table") == []


def test_controls_get_the_address_again_when_the_browser_has_missed_a_drawing(fill):
    fill(town())
    tab = Tab("search?stance=against&_visit=1.1")
    assert not tab.refresh().control("Stance").proto.set_value  # which would undo a choice
    sent = tab.go("search?stance=against&_visit=1.2").control("Stance").proto
    assert (sent.set_value, sent.raw_value) == (True, "Against")


def test_going_back_undoes_a_choice_and_a_new_search_starts_on_its_first_page(fill):
    fill(town())
    tab = Tab("search").follow("Next ›")
    before = tab.address
    assert tab.set("Text", "why7x").comments == ["q7"]
    assert "page=" not in tab.address
    tab.go(before)
    assert (tab.control("Text").value, len(tab.comments)) == ("", 25)


@pytest.mark.parametrize("section", ["Audit", "Alerts", "Threads"])
def test_a_choice_of_community_stays_in_its_section(fill, section):
    fill([*town(), *town("field")])
    tab = Tab("compare").set("Community", "town")
    assert tab.follow("Moves").control("Communities").value == ["town"]
    assert tab.set("Communities", ["field"]).follow("Compare").control("Community").value == "field"
    tab.follow(section)
    if section != "Audit":
        tab.follow("Back-test" if section == "Alerts" else "Search")
    assert tab.control("Communities").value == []


def test_showing_older_comments_keeps_the_other_choices(fill, monkeypatch):
    monkeypatch.setattr(scope, "LATEST_POSTS", 20)
    fill(town())
    tab = Tab("backtest?threshold=0.5").follow("Show older comments too")
    assert (tab.control("Threshold").value, tab.control("Period").value) == (0.5, "all")


def test_a_page_of_one_community_does_not_inherit_the_latest_day_of_all(fill):
    fill([*town(), comment("new", thread="f", subreddit="field", body="0.1", minute=9 * DAY)])
    trends = Tab("moves?period=day").html.select_one(".rj-tabs a")["href"]
    assert "25 comments in 25 threads" in Tab(trends).text


def test_only_gaps_inside_the_period_are_named(fill):
    db = fill(town())
    with Store(db) as store, store.transaction() as transaction:
        starts = (START + timedelta(hours=hours) for hours in (-5, 1, 30))
        transaction.health.note_gaps(Gap("town", at, at + timedelta(hours=1), "") for at in starts)
    (warning,) = Tab("trends?period=dates&since=2024-03-01T12:00&before=2024-03-02").app.warning
    assert "1 gap in this period" in warning.value
    assert "01 Mar 2024 13:00 to 01 Mar 2024 14:00" in warning.value
