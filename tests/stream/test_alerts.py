import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import rejoinder
from rejoinder.domain.alerts import State, turning_point
from rejoinder.store.feedback import Feedback
from rejoinder.store.writer import Store
from rejoinder_stream.alerts.dispatcher import WebhookDispatcher
from rejoinder_stream.alerts.webhooks import Announcement, Webhook, WebhookError
from tests.invented import AsWritten, comment, feed, select, submission
from tests.services.processes import free_port
from tests.services.webhook import webhook_receiver

CALM, RISKY = "0.8 Answer", "0.1 Ridicule Answer !"


def say(db, *posts, version="first", **options):
    feed(db, [submission(), *posts], tagger=AsWritten(version), **options)


def just_now(name, parent=None, body=RISKY, seconds=0):
    now = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=seconds)
    return comment(name, parent, body=body, created_at=now)


def states(db, later=timedelta()):
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        clock, now = stored.clock(), datetime.now(UTC)
        return {a.branch[3:]: a.state(clock + later, now + later) for a in stored.latest(9)}


def judge(db, branch, state):
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        alert = stored.named(f"t1_{branch}")
    with closing(Feedback(db)) as feedback:
        feedback.judge(alert, state)


def follow(db):
    with Store(db) as store, store.transaction() as transaction:
        transaction.health.follow(["town"])


def deliver(db, url, cooldown=timedelta(hours=1)):
    with Store(db) as store:
        while WebhookDispatcher(
            store, Webhook(url, None), cooldown, "http://127.0.0.1/"
        ).deliver_one():
            pass


@pytest.fixture
def receiver():
    with webhook_receiver() as running:
        yield running


def test_a_branch_gets_one_alert_and_the_backtest_agrees(db, run):
    say(
        db,
        comment("a", body=CALM),
        comment("b", "a", minute=2, body=RISKY),
        comment("x", body=CALM),
    )
    say(db, comment("c", "a", minute=3, body=RISKY + "!"), comment("y", minute=4, body=RISKY))
    say(db, comment("bot", body=RISKY, is_notice=True))
    listed = json.loads(run("alerts", "--db", db, "--json").out)
    assert [(a["branch_id"], a["risk"]) for a in listed] == [("a", 0.98), ("y", 0.97)]
    assert listed[0]["url"] == "https://www.reddit.com/r/town/comments/s/_/c/?context=3"

    def backtest(*options):
        found = json.loads(run("backtest", "--db", db, "--json", *options).out)
        return [a["comment_id"] for a in found["alerts"]], found["alerts_a_day"], found["comments"]

    assert backtest() == (["b", "y"], 48, 5)
    assert backtest("--threshold", 0.975, "--subreddit", "r/Town") == (["c"], 24, 5)
    assert backtest("--since", "2024-03-02") == ([], 0, 0)
    assert "400.0 per 1,000" in run("backtest", "--db", db).out
    assert "has no r/nowhere" in run("backtest", "--db", db, "--subreddit", "nowhere").error


def test_an_alert_grows_by_each_risky_comment_in_whichever_order_they_come(db):
    say(db, comment("a", body=CALM))
    for name, minute, body in (("b", 5, RISKY), ("c", 9, RISKY + "!"), ("d", 2, RISKY)):
        say(db, comment(name, "a", minute=minute, body=body))
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        (alert,) = stored.latest(9)
    assert (alert.comment, alert.risk, alert.risky_comments) == ("t1_c", 0.98, 3)
    assert (alert.opened_at.minute, alert.risky_at.minute) == (2, 9)


def test_a_verdict_outlives_a_new_model_and_a_late_parent(db):
    say(db, comment("c", "b", body=RISKY), comment("e", "d", body=RISKY))
    assert states(db) == {"b": "open", "d": "open"}
    for branch in "bd":
        judge(db, branch, State.HANDLED)
    say(db, comment("a", body=CALM), comment("b", "a", body=CALM), comment("d", "a", body=CALM))
    say(db, version="second")
    assert states(db) == {"a": "handled"}
    assert select(db, "SELECT risky_comments FROM alerts") == [{"risky_comments": 2}]


def test_a_verdict_on_a_fragment_does_not_silence_the_branch_that_it_joins(db):
    say(db, comment("a", body=RISKY), comment("c", "b", body=RISKY))
    judge(db, "b", State.MISTAKEN)
    say(db, comment("b", "a", body=CALM))
    assert states(db) == {"a": "open"}


def test_a_new_model_neither_expires_nor_reopens_an_alert(db):
    class Contrary(AsWritten):
        def judge(self, turn, context):
            return replace(super().judge(turn, context), risk=0.2 if "!" in turn.text else 0.99)

    say(db, comment("a", body=CALM), comment("b", "a", minute=600, body=RISKY))
    say(db, comment("x", minute=590, body=RISKY), comment("y", "x", minute=595, body=CALM))
    judge(db, "a", State.CLAIMED)
    judge(db, "x", State.HANDLED)
    feed(db, tagger=Contrary("second"))
    assert states(db) == {"a": "claimed", "x": "handled"}


def test_how_each_verdict_ends(db):
    follow(db)
    verdicts = [State.CLAIMED, State.SNOOZED, State.HANDLED, State.MISTAKEN]
    say(db, *(just_now(state.value, seconds=-60) for state in verdicts))
    for state in verdicts:
        judge(db, state, state)
    assert states(db) == {state: state for state in verdicts}
    assert list(map(states(db, timedelta(hours=2)).get, verdicts))[:2] == ["claimed", "open"]
    assert list(map(states(db, timedelta(hours=7)).get, verdicts)) == [
        "expired",
        "expired",
        "handled",
        "mistaken",
    ]
    # Written before the verdicts, and seen only after them.
    say(db, *(just_now(f"{state}2", state.value, seconds=-30) for state in verdicts))
    assert list(map(states(db).get, verdicts)) == ["claimed", "snoozed", "open", "mistaken"]


def test_an_archive_is_seen_from_its_own_last_moment(db):
    say(db, comment("old", body=RISKY), comment("new", minute=7 * 60, body=RISKY))
    assert states(db) == {"old": "expired", "new": "open"}


def test_the_turning_point_is_the_largest_rise():
    assert turning_point([0.45, None, 0.6, 0.8, 0.96], threshold=0.9) == 3
    assert turning_point([None, 0.92, 0.91, 0.99], threshold=0.9) == 1


def test_only_live_and_fresh_alerts_are_sent_and_each_branch_once(db, receiver):
    follow(db)
    say(db, replace(just_now("unfollowed"), subreddit="field"), comment("history", body=RISKY))
    say(db, just_now("a"), just_now("dealt"))
    judge(db, "dealt", State.CLAIMED)
    deliver(db, receiver.url)
    say(db, just_now("b", "a", seconds=30))
    deliver(db, receiver.url)
    (message,) = receiver.taken
    assert (message["comment_id"], message["reasons"]) == ("a", ["mocks"])
    assert message["dashboard_url"] == "http://127.0.0.1/alert?branch=a"

    say(db, replace(just_now("b", "a"), body=None))
    deliver(db, receiver.url, cooldown=timedelta(seconds=1))
    assert [(m["comment_id"], m["excerpt"]) for m in receiver.taken[1:]] == [("b", "[deleted]")]


def test_a_failed_message_stays_in_the_outbox_and_is_sent_again(db, receiver, run, monkeypatch):
    monkeypatch.setattr("rejoinder_stream.alerts.dispatcher._FIRST_RETRY_SECONDS", 0)
    follow(db)
    say(db, just_now("a"))
    receiver.statuses += [500, 307]
    deliver(db, receiver.url)
    assert (len(receiver.taken), select(db, "SELECT attempts FROM outbox")) == (
        1,
        [{"attempts": 3}],
    )

    say(db, just_now("b"))
    receiver.statuses.append(429)
    deliver(db, receiver.url)
    assert len(receiver.taken) == 1
    assert "Alerts to send: 1. The webhook answered 429." in run("status", "--db", db).out


@pytest.mark.parametrize("form", ["slack", "discord", "json"])
def test_a_comment_cannot_ping_or_link(receiver, form):
    pings = ["@everyone", "@here", "<!channel>", "<@U1>", "<#C1>", "https://a.example", "a.example"]
    text = " ".join([*pings, "[x](y)"])
    Webhook(receiver.url, form).send(Announcement("town", "s", "a", text, text, 1, [], "url", None))
    (sent,) = receiver.taken
    spelled = json.dumps(sent, ensure_ascii=False)
    assert "everyone" in spelled
    assert [ping for ping in pings if ping in spelled] == []
    if form == "discord":
        assert (sent["allowed_mentions"], "[x](y)" in spelled) == ({"parse": []}, False)
    if form == "slack":
        assert sent["blocks"][0]["text"]["type"] == "plain_text"


def test_the_webhook_can_be_tested_and_its_address_stays_secret(receiver, run, monkeypatch):
    assert "Set REJOINDER_WEBHOOK_URL" in run("alerts", "--test-webhook").error
    monkeypatch.setenv("REJOINDER_WEBHOOK_URL", receiver.url)
    assert (run("alerts", "--test-webhook").status, len(receiver.taken)) == (0, 1)
    unreachable = Webhook(f"http://127.0.0.1:{free_port()}/invented-token", None)
    with pytest.raises(WebhookError, match="could not be reached") as raised:
        unreachable.send(Announcement("town", "s", "a", "", "", 1, [], "url", None))
    assert "invented-token" not in str(raised.value)
