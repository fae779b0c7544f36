"""What moderators come to do, on both databases."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from rejoinder.errors import OutageError
from rejoinder.store.feedback import Feedback
from rejoinder.store.health import Heartbeat, Watch
from rejoinder.store.writer import Store
from tests.dashboard.town import DAY, MARKUP, town
from tests.dashboard.visiting import Tab
from tests.invented import AsWritten, comment, feed, select, submission

ACTIONS = ("Claim", "Handled", "Mistaken", "Snooze for an hour", "Reopen")


def quarrels():
    field = {"thread": "f", "subreddit": "field"}
    return [
        *town(),
        submission("f", MARKUP, subreddit="field"),
        comment("top", body="0.8 Answer", minute=DAY, **field),
        comment("turn", "top", body="0.2 Ridicule !", minute=DAY + 1, **field),
        comment("worse", "turn", body="0.1 Complaint Aggressive !!!", minute=DAY + 2, **field),
        comment("mild", "s3", "t3", body="0.2 Sarcasm !", minute=DAY + 3),
        comment("past", "q4", "t4", body="0.2 Sarcasm !", minute=4),
    ]


def offered(tab):
    return [words for words in ACTIONS if not tab.control(words).disabled]


def test_a_moderator_finds_reads_and_settles_an_alert(fill, db):
    fill(quarrels(), db)
    tab = Tab("overview")
    assert tab.texts(".rj-title") == [MARKUP, "Proposal 3", "Proposal 4"]
    tab.follow("2 alerts").go(tab.html.select_one(".rj-card")["href"])
    assert tab.texts(".rj-flag") == [
        "Turning point (risk 0.97): mocks",
        "Risky (risk 0.99): accuses, aggressive",
    ]
    assert tab.link("Open the comment ↗").endswith("/r/field/comments/f/_/worse/?context=3")
    assert "Claimed by <i>Ann</i>" in tab.submit("Claim", {"Your name": "<i>Ann</i>"}).text
    needed, _, taken = Tab("overview").text.partition("Someone has it")
    assert ("1 alert" in needed, "Claimed" in needed) == (True, False)
    assert "Claimed by <i>Ann</i>" in taken
    assert tab.submit("Handled", {"Note": MARKUP}).texts("td")[-1] == MARKUP
    assert tab.control("Note").value == ""

    fill([], db, AsWritten("second"))
    assert tab.go("alerts").texts(".rj-title") == ["Proposal 3"]
    assert tab.set("Show", "expired").texts(".rj-title") == ["Proposal 4"]
    assert "3 alerts on 80 comments" in tab.follow("Back-test").text
    assert "1 alert on 80 comments" in tab.set("Threshold", 0.98).text
    assert "0.98 is in use" in tab.submit("Use 0.98 from now on").text


def test_a_second_moderator_cannot_undo_a_mark_that_they_have_not_seen(fill, db):
    fill(quarrels(), db)
    ann, bob, watcher = (Tab("alert?branch=top") for _ in range(3))
    ann.submit("Handled", {"Your name": "Ann"})
    bob.submit("Claim", {"Your name": "Bob", "Note": "Mine"})
    assert "Ann has just marked this handled, so your mark was not saved" in bob.text
    assert bob.control("Note").value == "Mine"
    assert select(db, "SELECT state FROM verdicts") == [{"state": "handled"}]
    assert "Handled by Ann" in watcher.refresh().text
    assert offered(watcher) == ["Reopen"]


def test_pages_draw_and_a_mark_is_saved_while_a_collector_writes(fill, db):
    def collect():
        n = 0
        while not stop.wait(0.05):
            reply = comment(f"n{n}", "top", "f", DAY + 5, subreddit="field", body="0.5 Answer")
            n += feed(db, [reply], tagger=AsWritten()).tagged
        return n

    fill(quarrels(), db)
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        written = pool.submit(collect)
        try:
            tabs = [Tab(address) for address in ("overview", "thread?thread=f", "search")]
            tabs.append(Tab("alert?branch=top").submit("Handled", {"Your name": "Ann"}))
        finally:
            stop.set()
    assert [banner for tab in tabs for banner in tab.texts(".rj-banner")] == []
    assert "Handled by Ann" in tabs[-1].text
    assert len(tabs[1].refresh().comments) == 3 + written.result() > 3


def test_a_mark_waits_for_a_writer_that_holds_the_file(fill):
    db = fill(quarrels())
    with closing(sqlite3.connect(db, check_same_thread=False)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        threading.Timer(0.5, writer.rollback).start()
        with closing(Feedback(db)) as feedback:
            feedback.mark("town", datetime.now(UTC), "A rule")
    assert select(db, "SELECT text FROM notes") == [{"text": "A rule"}]


def test_an_expired_alert_offers_only_the_marks_that_change_it(fill):
    fill(quarrels())
    assert offered(Tab("alert?branch=q4")) == ["Handled", "Mistaken"]


def test_a_failed_save_keeps_what_was_typed(fill, monkeypatch):
    def fail(*_):
        raise OutageError("The store is not available.")

    fill(quarrels())
    monkeypatch.setattr(Feedback, "_write", fail)
    alert = Tab("alert?branch=top").submit("Handled", {"Note": "A long note"})
    marking = {"Date (UTC)": datetime.now(UTC).date(), "What happened": "A rule"}
    trends = Tab("trends").submit("Mark", marking)
    assert alert.refresh().control("Note").value == "A long note"
    assert trends.control("What happened").value == "A rule"
    assert (
        alert.texts(".rj-banner") == trends.texts(".rj-banner") == ["The store is not available."]
    )


def test_an_alert_shows_every_comment_that_it_counts(fill):
    risky = [comment(f"r{n}", "top", body="0.2 Sarcasm !", minute=n + 2) for n in range(19)]
    abuse = [comment(f"x{n}", "top", body="0.1 Sarcasm Answer threat", minute=30) for n in range(2)]
    tagger = AsWritten()
    tagger.card = replace(tagger.card, move_weights={"Answer": 0.8, "Sarcasm": -0.5})
    fill([submission(), comment("top", body="0.8"), *risky, *abuse], tagger=tagger)
    tab = Tab("alert?branch=top")
    assert "19 risky comments" in tab.text
    assert sorted(tab.comments) == sorted(["top", *(post.id for post in (*risky, *abuse))])
    assert "It adds little. Raised by: answers a question. Lowered by: sarcastic." in tab.text


def test_a_broken_collector_is_named_on_every_page_and_explained_on_two(fill):
    db, now = fill(quarrels()), datetime.now(UTC)
    assert Tab("best").texts(".rj-banner") == []
    with Store(db) as store, store.transaction() as transaction:
        transaction.health.note_watches([Watch("town", now, None), Watch("field", now, "Banned.")])
        transaction.health.note_heartbeat(Heartbeat("worker", now, 0.5, None))
    tab = Tab("best")
    assert "Nothing is being collected from field." in tab.text
    assert tab.follow("See why").texts("td")[:2] == ["field", "Banned."]
    assert [state[:7] for state in tab.go("overview").texts(".rj-state")] == ["Banned.", "Quiet: "]

    with Store(db) as store, store.transaction() as transaction:  # restarted without `field`
        restarted = datetime.now(UTC) + timedelta(seconds=1)
        transaction.health.unfollow_silent(restarted)
        transaction.health.follow(["town"])
    assert tab.refresh().texts(".rj-banner") == []
    assert tab.texts(".rj-state")[0] == "No longer followed"
