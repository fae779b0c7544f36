import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import rejoinder
from rejoinder.alerts import State, turning_point
from rejoinder.store.feedback import Feedback
from rejoinder.store.writer import Store
from rejoinder_stream.alerting import Alerting
from rejoinder_stream.courier import Courier
from rejoinder_stream.webhooks import Announcement, Webhook, WebhookError
from tests.invented import AsWritten, comment, feed, select, submission
from tests.services.processes import free_port
from tests.services.webhook import webhook_receiver

CALM, RISKY = "0.8 Answer", "0.1 Ridicule Answer !"
LIVE = Alerting(cooldown=timedelta(hours=1))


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
    with closing(Feedback(db)) as feedback:
        feedback.judge(f"t1_{branch}", state)


def follow(db):
    with Store(db) as store, store.transaction() as transaction:
        transaction.health.follow(["town"])


def deliver(db, url):
    with Store(db) as store:
        while Courier(store, Webhook(url, None), "http://127.0.0.1/").deliver_one():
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

    assert backtest() == (["b", "y"], 2, 5)
    assert backtest("--threshold", 0.975, "--subreddit", "r/Town") == (["c"], 1, 5)
    assert backtest("--since", "2024-03-02") == ([], 0, 0)
    assert "400.0 per 1,000" in run("backtest", "--db", db).out
    assert "has no r/nowhere" in run("backtest", "--db", db, "--subreddit", "nowhere").error


def test_a_verdict_outlives_a_new_model_and_a_late_parent(db):
    say(db, comment("c", "b", body=RISKY), comment("e", "d", body=RISKY))
    assert states(db) == {"b": "open", "d": "open"}
    judge(db, "b", State.HANDLED)
    say(db, comment("a", body=CALM), comment("b", "a", body=CALM), comment("d", "a", body=CALM))
    say(db, version="second")
    assert states(db) == {"a": "handled"}
    assert select(db, "SELECT risky_comments FROM alerts") == [{"risky_comments": 2}]


def test_how_each_verdict_ends(db):
    follow(db)
    verdicts = [State.CLAIMED, State.SNOOZED, State.HANDLED, State.MISTAKEN]
    say(db, *(just_now(state.value) for state in verdicts))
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
    say(db, *(just_now(f"{state}2", state.value, seconds=5) for state in verdicts))
    assert list(map(states(db).get, verdicts)) == ["claimed", "snoozed", "open", "mistaken"]


def test_an_archive_is_seen_from_its_own_last_moment(db):
    say(db, comment("old", body=RISKY), comment("new", minute=7 * 60, body=RISKY))
    assert states(db) == {"old": "expired", "new": "open"}


def test_the_turning_point_is_the_largest_rise():
    assert turning_point([0.3, None, 0.2, 0.8, 0.9]) == 3


def test_only_live_and_fresh_alerts_are_sent_and_each_branch_once(db, receiver):
    say(db, just_now("unfollowed"), alerting=LIVE)
    follow(db)
    say(db, just_now("replayed"))
    say(db, comment("history", body=RISKY), alerting=LIVE)
    say(db, just_now("a"), just_now("dealt"), alerting=LIVE)
    say(db, just_now("b", "a", seconds=1), alerting=LIVE)
    judge(db, "dealt", State.CLAIMED)
    deliver(db, receiver.url)
    (message,) = receiver.taken
    assert (message["comment_id"], message["reasons"]) == ("a", ["mocks"])
    assert message["dashboard_url"] == "http://127.0.0.1/alert?branch=a"

    say(db, just_now("c", "b", seconds=2), alerting=Alerting(cooldown=timedelta(seconds=-1)))
    say(db, replace(just_now("c", "b"), body=None))
    deliver(db, receiver.url)
    assert [(m["comment_id"], m["excerpt"]) for m in receiver.taken[1:]] == [("c", "[deleted]")]


def test_a_failed_message_stays_in_the_outbox_and_is_sent_again(db, receiver, run, monkeypatch):
    monkeypatch.setattr("rejoinder_stream.courier._FIRST_RETRY_SECONDS", 0)
    follow(db)
    say(db, just_now("a"), alerting=LIVE)
    receiver.statuses += [500, 307]
    deliver(db, receiver.url)
    assert (len(receiver.taken), select(db, "SELECT attempts FROM outbox")) == (
        1,
        [{"attempts": 3}],
    )

    say(db, just_now("b"), alerting=LIVE)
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
