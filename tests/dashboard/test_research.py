"""What researchers come to do: mark dates, compare, and audit the model."""

import json
from contextlib import closing
from dataclasses import replace
from datetime import date

import rejoinder
from rejoinder.analysis.labels import Rating
from rejoinder.domain.fingerprints import fingerprint
from rejoinder.store.feedback import Feedback
from rejoinder_dashboard import scope
from rejoinder_dashboard.components import pulse
from tests.dashboard.town import DAY, MARKUP, town
from tests.dashboard.visiting import Tab
from tests.invented import AsWritten, comment, select


def row(tab, measure):
    rows = (each.select("td") for each in tab.html.select(".rj-table tr")[1:])
    return next(cells for cells in rows if cells[0].get_text().startswith(measure))


def test_the_overview_sets_a_community_against_its_own_past(fill):
    fill(town())
    tab = Tab("overview")
    assert tab.texts(".rj-reading") == [
        "Responsiveness▼ Down from 0.800.30",
        "Hostile tone▲ Up from 0%100%",
        "AbuseNo clear change from 0.0%0.0%",
    ]
    assert Tab(tab.link("100%")).count == 25
    assert row(tab.follow("Compare"), "Hostile")[3].get_text() == "+100.0%"


def test_a_community_whose_latest_posts_share_an_hour_still_has_a_past(fill, monkeypatch):
    monkeypatch.setattr(pulse, "LATEST_POSTS", 10)
    fill(comment(f"c{n}", thread=f"t{n}", minute=2 * n, body="0.5") for n in range(90))
    assert "From 01 Mar 2024, 14:00 UTC, against the 30 comments before" in Tab("overview").text


def test_two_marks_on_one_date_are_both_kept(fill, db):
    fill(town(), db)
    tab = Tab("trends")
    for words in ("A rule", MARKUP):
        tab.submit("Mark", {"Date (UTC)": date(2024, 3, 2), "What happened": words})
    assert f"02 Mar 2024: A rule\n02 Mar 2024: {MARKUP}" in tab.text
    tab.submit("Remove")
    assert select(db, "SELECT text FROM notes") == [{"text": MARKUP}]


def test_compare_splits_at_a_marked_date_however_much_has_followed_it(fill, run, monkeypatch):
    monkeypatch.setattr(scope, "LATEST_POSTS", 20)
    later = [comment(f"l{n}", thread="t0", minute=5 * DAY + 60 * n, body="0.5") for n in range(40)]
    fill([*town(), *later])
    assert "From 02 Mar 2024 UTC" not in Tab("overview").text
    tab = Tab("trends").submit("Mark", {"Date (UTC)": date(2024, 3, 2), "What happened": "A rule"})
    tab.follow("Compare")
    assert tab.texts("th")[1:3] == ["Before 02 Mar 2024", "From 02 Mar 2024"]
    found = json.loads(run("compare", "town", "--split", "2024-03-02", "--json").out)
    difference = found["comparisons"][0]["difference"]
    assert row(tab, "Responsiveness")[3].get_text() == f"{difference:+.3f}" == "-0.377"
    assert "From 02 Mar 2024 UTC, against the 50 comments before" in tab.go("overview").text


def test_compare_names_two_communities_and_draws_their_interval(fill):
    fill([*town(), *town("field")])
    tab = Tab("compare?subreddit=town").set("Against", "field")
    assert tab.texts("th")[1:3] == ["town", "field"]
    assert row(tab, "Hostile")[4].select_one("i")["style"] == "left: 50.0%"
    assert tab.texts(".rj-command code") == ["rejoinder compare town field"]


def test_a_sample_drawn_on_audit_corrects_compare(fill):
    db = fill([*town(), *town("field")])
    tab = Tab("compare?subreddit=town&other=field")
    assert row(tab, "Hostile")[1].get_text() == "33.3%"
    compare = tab.address
    assert (
        "150 comments drawn"
        in tab.follow("Draw a sample").submit("Draw a sample from this period").text
    )
    with rejoinder.open(db) as reader, closing(Feedback(db)) as feedback:
        feedback.rate(*(Rating(d.comment_id, "ann", frozenset(), 2) for d in reader.sample().drawn))
    name, town_value, *_ = row(tab.go(compare), "Hostile")
    assert ("150" in name.get_text(), town_value.get_text()) == (True, "0.0%")


def test_a_rater_labels_blind_and_can_skip_and_undo(fill, db):
    fill(town(), db)
    tab, save = Tab("audit").set("Your name", "Ann"), "Save, and show the next"
    assert tab.texts(".rj-tag, .rj-meter, .rj-stance") == []
    first = tab.control("Its tags").key
    assert "Nothing was saved" in tab.submit(save).text
    second = tab.submit("Skip").control("Its tags").key
    assert "Nothing was saved" not in tab.text
    assert "Nothing was saved" in tab.submit(save).text
    assert "Nothing was saved" not in tab.go(f"{tab.address}&_visit=1.1").text
    assert (second != first, select(db, "SELECT * FROM corrections")) == (True, [])

    answers = {"Its tags": ["Sarcasm"], "How it responds to its parent": 3, "Abuse": "hate"}
    assert "1 saved and 1 skipped" in tab.submit(save, answers).text
    assert len(select(db, "SELECT * FROM answers WHERE value = 1")) == 2
    assert "1 rating by 1 rater" in Tab("audit?view=agreement").text
    assert tab.submit("Undo the last").control("Its tags").key == second
    assert select(db, "SELECT name FROM corrections UNION SELECT name FROM answers") == []
    assert tab.submit("Undo the last").control("Its tags").key == first


def test_agreement_leaves_out_the_comments_that_adapted_the_model(fill):
    adapted = AsWritten("adapted")
    adapted.card = replace(adapted.card, learned_from=frozenset({fingerprint("0.3 Sarcasm")}))
    db = fill(town(), tagger=adapted)
    with closing(Feedback(db)) as feedback:
        feedback.rate(*(Rating(id_, "ann", frozenset(), 2) for id_ in ("s1", "s2", "a1")))
    tab = Tab("audit?view=agreement")
    assert row(tab, "Raters and the model")[1].get_text() == "1"
    assert "3 ratings by 1 rater" in tab.text
