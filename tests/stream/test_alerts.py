import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import rejoinder
from rejoinder.domain.alerts import State, one_for_each_branch, turning_point
from rejoinder.domain.post import Site
from rejoinder.store.feedback import Feedback
from rejoinder.store.writer import Store
from rejoinder_stream.alerts.dispatcher import WebhookDispatcher
from rejoinder_stream.alerts.webhooks import Announcement, Webhook, WebhookError
from tests.invented import AsWritten, comment, feed, select, submission
from tests.services.processes import free_port
from tests.services.webhook import webhook_receiver

CALM, RISKY = "0.8 Answer", "0.1 Ridicule Answer !"
ATTACK, THREAT = "0.1 an attack !", "0.1 a threat"


def say(db, *posts, version="first", **options):
    feed(db, [submission(), *posts], tagger=AsWritten(version), **options)


def just_now(name, parent=None, body=RISKY, seconds=0):
    now = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=seconds)
    return comment(name, parent, body=body, created_at=now)


def states(db, later=timedelta()):
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        clock, now = stored.clock(), datetime.now(UTC)
        clock, now = clock + later, now + later
        shown = one_for_each_branch(stored.latest(None), clock, now)
        return {alert.branch[3:]: alert.state(clock, now) for alert in shown}


def listed(run, db):
    found = json.loads(run("alerts", "--db", db, "--json").out)
    return [(a["branch_id"], a["kind"], a["abuse"], a["comment_id"]) for a in found]


def judge(db, branch, state):
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        alerts = stored.of_branches([f"t1_{branch}"])
    with closing(Feedback(db)) as feedback:
        feedback.judge(sorted(alerts, key=lambda alert: alert.kind), state)


def follow(db, subreddit="town"):
    with Store(db) as store, store.transaction() as transaction:
        transaction.health.follow([subreddit])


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
    found = json.loads(run("alerts", "--db", db, "--json").out)
    assert [(a["branch_id"], a["risk"]) for a in found] == [("a", 0.98), ("y", 0.97)]
    assert found[0]["url"] == "https://www.reddit.com/r/town/comments/s/_/c/?context=3"

    def backtest(*options):
        found = json.loads(run("backtest", "--db", db, "--json", *options).out)
        return [a["comment_id"] for a in found["alerts"]], found["alerts_a_day"], found["comments"]

    assert backtest() == (["b", "y"], 48, 5)
    assert backtest("--threshold", 0.975, "--subreddit", "r/Town") == (["c"], 24, 5)
    assert backtest("--since", "2024-03-02") == ([], 0, 0)
    assert "400.0 per 1,000" in run("backtest", "--db", db).out
    assert "has no community nowhere" in run("backtest", "--db", db, "--subreddit", "nowhere").error


def test_an_alert_grows_by_each_risky_comment_in_whichever_order_they_come(db):
    say(db, comment("a", body=CALM))
    for name, minute, body in (("b", 5, RISKY), ("c", 9, RISKY + "!"), ("d", 2, RISKY)):
        say(db, comment(name, "a", minute=minute, body=body))
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        (alert,) = stored.latest(9)
    assert (alert.comment, alert.risk, alert.flagged_comments) == ("t1_c", 0.98, 3)
    assert (alert.opened_at.minute, alert.flagged_at.minute) == (2, 9)


def test_a_verdict_outlives_a_new_model_and_a_late_parent(db):
    say(db, comment("c", "b", body=RISKY), comment("e", "d", body=RISKY))
    assert states(db) == {"b": "open", "d": "open"}
    for branch in "bd":
        judge(db, branch, State.HANDLED)
    say(db, comment("a", body=CALM), comment("b", "a", body=CALM), comment("d", "a", body=CALM))
    say(db, version="second")
    assert states(db) == {"a": "handled"}
    assert select(db, "SELECT flagged_comments FROM alerts") == [{"flagged_comments": 2}]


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


def test_an_abuse_alert_points_at_the_comment_that_did_it_and_comes_first(db, run):
    say(db, comment("a", body=RISKY), comment("hot", body=RISKY + "!!"))
    say(db, comment("b", "a", minute=2, body=ATTACK), comment("c", "b", minute=3, body=RISKY))
    say(db, comment("x", body=THREAT), comment("bot", body=THREAT + " !", is_notice=True))
    say(db, comment("y", "x", minute=4, body=ATTACK), comment("calm", "y", minute=5, body=CALM))
    assert listed(run, db) == [
        ("x", "abuse", "threat", "x"),
        ("a", "abuse", "attack", "b"),
        ("hot", "heating_up", None, "hot"),
    ]
    assert "Abuse: personal attack" in run("alerts", "--db", db).out
    judge(db, "a", State.HANDLED)
    assert states(db)["a"] == "handled"
    view = "SELECT branch_id, kind, comment_id, flagged_comments, marked FROM branch_alerts"
    assert {tuple(row.values()) for row in select(db, view)} == {
        ("a", "abuse", "b", 1, "handled"),
        ("a", "heating_up", "c", 2, None),
        ("hot", "heating_up", "hot", 1, None),
        ("x", "abuse", "x", 2, None),
    }


@pytest.mark.parametrize("first", [RISKY, THREAT])
def test_no_verdict_hides_abuse_that_the_moderator_was_not_shown(db, run, first):
    verdicts = [State.CLAIMED, State.SNOOZED, State.HANDLED, State.MISTAKEN]
    say(db, *(comment(state.value, minute=9, body=first) for state in verdicts))
    for state in verdicts:
        judge(db, state, state)
    # Written earlier than what they saw, and collected later.
    say(db, *(comment(f"{state}2", state.value, minute=5, body=ATTACK) for state in verdicts))
    expected = dict.fromkeys(verdicts, "open")
    assert states(db) == expected | ({"claimed": "claimed"} if first == THREAT else {})
    assert set(listed(run, db)) == {(s, "abuse", "attack", f"{s}2") for s in verdicts}


def test_an_unmarked_threat_gives_way_to_abuse_that_comes_hours_later(db, run):
    say(db, comment("a", body=THREAT))
    say(db, comment("b", "a", minute=120, body=ATTACK))
    assert listed(run, db) == [("a", "abuse", "attack", "b")]


def test_a_branch_whose_abuse_was_handled_can_heat_up(db, run):
    say(db, comment("a", body=ATTACK))
    judge(db, "a", State.HANDLED)
    say(db, comment("b", "a", minute=2, body=RISKY))
    assert listed(run, db) == [("a", "heating_up", None, "b")]


@pytest.mark.parametrize(("body", "abuse"), [(ATTACK, "attack"), (RISKY, None)])
def test_an_edit_into_an_attack_reopens_a_handled_alert_and_is_sent(db, run, receiver, body, abuse):
    follow(db)
    calm = just_now("a", body=CALM, seconds=-12 * 3600)
    say(db, calm, just_now("b", "a", body=body, seconds=-60))
    judge(db, "a", State.HANDLED)
    now = int(datetime.now(UTC).timestamp())
    say(db, replace(calm, body=body, edited_at=now - 8 * 3600, retrieved_at=now))
    assert [(found[2], found[3]) for found in listed(run, db)] == [(abuse, "a")]
    deliver(db, receiver.url)
    assert [message["comment_id"] for message in receiver.taken] == ["a"]

    judge(db, "a", State.HANDLED)
    say(db, replace(calm, body=body + " A typo is mended.", edited_at=now, retrieved_at=now + 1))
    assert states(db) == {"a": "handled"}


def test_an_edit_that_its_forum_does_not_mark_reopens_a_handled_alert_too(db):
    calm = just_now("a", body=CALM, seconds=-3600)
    say(db, calm, just_now("b", "a", body=ATTACK, seconds=-60))
    judge(db, "a", State.HANDLED)
    say(db, replace(calm, body=ATTACK, retrieved_at=int(datetime.now(UTC).timestamp())))
    assert states(db) == {"a": "open"}


def test_an_unmarked_abuse_alert_ends_when_an_edit_takes_the_abuse_back(db):
    say(db, comment("a", body=ATTACK))
    say(db, comment("a", body=CALM, edited_at=9))
    assert states(db) == {}


def test_a_model_that_first_sees_the_abuse_does_not_reopen_what_was_handled(db, run):
    class WithoutAbuse(AsWritten):
        def judge(self, turn, context):
            return replace(super().judge(turn, context), abuse=None, abuse_score=None)

    feed(db, [comment(name, body=ATTACK) for name in "ab"], tagger=WithoutAbuse())
    judge(db, "a", State.HANDLED)
    feed(db, tagger=AsWritten("second"))
    assert listed(run, db) == [("b", "abuse", "attack", "b")]
    found = json.loads(run("backtest", "--db", db, "--json").out)["alerts"]
    assert [(a["kind"], a["marked"]) for a in found] == [("abuse", "handled"), ("abuse", None)]


def test_the_backtest_shows_how_past_alerts_were_judged(db, run):
    bodies = {"a": RISKY, "b": RISKY + "!!", "c": RISKY + "!!", "d": RISKY + "!!", "e": ATTACK}
    say(db, *(comment(name, body=body) for name, body in bodies.items()))
    for branch, state in zip("abce", [*[State.HANDLED] * 2, *[State.MISTAKEN] * 2], strict=True):
        judge(db, branch, state)
    found = json.loads(run("backtest", "--db", db, "--threshold", 0.98, "--json").out)
    assert [tuple(each.values()) for each in found["judged"]] == [
        ("abuse", 1, 0, 1, 0),
        ("heating_up", 3, 1, 1, 1),
    ]
    assert [alert["marked"] for alert in found["alerts"]] == [
        "handled",
        "mistaken",
        None,
        "mistaken",
    ]


def test_the_threshold_is_kept_in_the_store_until_someone_changes_it(db, run):
    def in_use():
        return json.loads(run("backtest", "--db", db, "--json").out)["threshold"]

    say(db, alert_threshold=0.975)
    say(db, comment("a", body=RISKY), comment("b", body=RISKY + "!"))
    assert (in_use(), list(states(db))) == (0.975, ["b"])

    assert "0.1 opens an alert" in run("alerts", "--db", db, "--set-threshold", 0.1).out
    say(db, comment("c", body=CALM), alert_threshold=0.975)  # a restart, with the same setting
    assert (in_use(), list(states(db))) == (0.1, ["b", "c"])

    for wrong in ("0", "1.5", "nan", "high"):
        assert "is no threshold" in run("alerts", "--db", db, "--set-threshold", wrong).error
    run("alerts", "--db", db, "--set-threshold", "default")
    assert in_use() == 0.95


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


@pytest.mark.parametrize(("whole", "sent"), [("all", "town"), ("x.example", "town@x.example")])
def test_following_a_whole_site_sends_the_alerts_of_all_its_communities(db, receiver, whole, sent):
    follow(db, whole)
    on_reddit = just_now("a")
    elsewhere = Site("x.example").comment("a", None, "s", "town", on_reddit.created_at, body=RISKY)
    say(db, on_reddit, elsewhere)
    deliver(db, receiver.url)
    assert [message["subreddit"] for message in receiver.taken] == [sent]


def test_graver_news_and_abuse_after_a_verdict_do_not_wait_for_the_cooldown(db, receiver):
    follow(db)
    bodies = {"a": RISKY, "b": ATTACK, "c": ATTACK, "d": RISKY, "e": THREAT, "f": ATTACK}
    for name, body in bodies.items():
        if name == "f":
            judge(db, "a", State.HANDLED)
        say(db, just_now(name, None if name == "a" else "a", body=body))
        deliver(db, receiver.url)
    assert [(m["comment_id"], m["kind"], m["abuse"]) for m in receiver.taken] == [
        ("a", "heating_up", None),
        ("b", "abuse", "attack"),
        ("e", "abuse", "threat"),
        ("f", "abuse", "attack"),
    ]


@pytest.mark.parametrize("form", ["slack", "discord"])
def test_a_message_starts_with_its_kind(receiver, form):
    for abuse in (None, "threat"):
        said = Announcement("town", "s", "a", "", "", 1, [], "url", None, abuse)
        Webhook(receiver.url, form).send(said)
    heating_up, threat = map(json.dumps, receiver.taken)
    assert ('"Heating up: a branch' in heating_up, "Abuse" in heating_up) == (True, False)
    assert ('"Abuse: threat' in threat, "Heating" in threat) == (True, False)


@pytest.mark.parametrize("status", [401, 404, 410])
def test_a_refused_message_is_not_sent_again_and_status_says_why(db, receiver, run, status):
    follow(db)
    say(db, just_now("a"))
    receiver.statuses.append(status)
    deliver(db, receiver.url)
    assert select(db, "SELECT attempts, due_at FROM outbox") == [{"attempts": 1, "due_at": None}]
    assert f"Alerts to send: 0. The webhook answered {status}." in run("status", "--db", db).out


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
    assert "reddit.com" not in str(receiver.taken)
    unreachable = Webhook(f"http://127.0.0.1:{free_port()}/invented-token", None)
    with pytest.raises(WebhookError, match="could not be reached") as raised:
        unreachable.send(Announcement("town", "s", "a", "", "", 1, [], "url", None))
    assert "invented-token" not in str(raised.value)
