"""What is particular to Reddit: the real PRAW against the stand-in."""

import time
from datetime import UTC, datetime
from importlib.metadata import version

import pytest

from rejoinder.domain.post import Checkpoint
from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.sources.live.ingestor import Follower
from tests.invented import ContextHashTagger, comment, comments_in, dump_comment, dump_submission
from tests.services import reddit as replies
from tests.services.processes import free_port
from tests.stream.live.following import status

NOW = int(time.time())
BLOCKED = 403, "<html>You have been blocked.</html>", {}


@pytest.fixture
def forum(clock):
    with replies.StandInReddit(clock) as stand_in:
        stand_in.post([dump_submission(created_utc=NOW - 9000)])
        yield stand_in


@pytest.fixture
def reddit(forum):
    return forum


def comments(numbers, **fields):
    return [dump_comment(f"c{n}", created_utc=NOW - 5000 + n, **fields) for n in numbers]


def asked_for(reddit):
    return [each.query["id"].split(",") for each in reddit.requests if "id" in each.query]


def test_a_burst_and_a_restart_lose_nothing_that_is_still_listed(reddit, start, db):
    reddit.post(comments(range(20)))
    run_for = start(db)
    run_for(3)
    reddit.post(comments(range(20, 620)))
    run_for(10)
    assert len(comments_in(db)) == 620

    reddit.post(comments(range(620, 950)))
    reddit.requests.clear()
    start(db)(3)
    assert len(comments_in(db)) == 950
    assert sum(path.endswith("/comments") for _, path, *_ in reddit.requests) == 4
    assert status(db).gaps == []


def test_what_the_listing_no_longer_reaches_is_a_recorded_gap(reddit, start, db):
    reddit.post(comments(range(10)))
    start(db)(3)
    reddit.post(comments(range(10, 1200)))
    start(db)(20)
    (gap,) = status(db).gaps
    assert (gap.subreddit, gap.started_at) == ("town", datetime.fromtimestamp(NOW - 5000 + 9, UTC))
    assert 200 <= gap.ended_at.timestamp() - (NOW - 5000) < 205
    assert len(comments_in(db)) == 1010


def test_a_comment_listed_late_or_out_of_order_is_still_taken(reddit, start):
    reddit.post(comments([500]))
    run_for = start()
    run_for(3)
    # The old one ends up last on the first page, and must not end the search.
    reddit.post(comments([*range(501, 551), 0, *range(551, 650)]))
    run_for(6)
    assert len(comments_in("live.db")) == 151


def test_missing_parents_and_titles_are_fetched_a_hundred_at_a_time(reddit, start, db):
    old = [dump_comment(f"p{n}", thread="old") for n in range(150)]
    reddit.post([dump_submission("old"), *old], listed=False)
    reddit.post([dump_comment(f"c{n}", f"p{n}", "old", created_utc=NOW - 9) for n in range(150)])
    start(db)(20)
    assert [len(names) for names in asked_for(reddit)] == [100, 51]
    rows = comments_in(db).values()
    assert (len(rows), {bool(row["context_complete"]) for row in rows}) == (300, {True})


def test_no_minute_holds_more_than_100_requests_and_every_subreddit_is_served(reddit, start):
    names = [f"town{n}" for n in range(25)]
    reddit.subreddits = dict.fromkeys(names)
    start(addresses=names, reddit_username="operator")(130)
    times = [moment for moment, *_ in reddit.requests]
    assert 90 <= max(sum(t <= later < t + 60 for later in times) for t in times) <= 100
    assert all(each.polled_at for each in status().subreddits)
    agent = f"python:rejoinder:{version('rejoinder')} (by /u/operator)"
    assert reddit.requests[0].headers["user-agent"].startswith(agent)


def test_a_busy_listing_gets_scarce_requests_sooner_than_a_quiet_one():
    busy, quiet = (
        Follower("a", polled_at=50, rate=5),
        Follower("b", polled_at=0),
    )
    assert busy.urgency(60) > quiet.urgency(60)


def test_rate_limits_server_errors_and_an_expired_token_are_waited_out(reddit, start):
    reddit.post(comments(range(3)))
    html = 200, "<html>Be right back</html>", {}
    reddit.failures = [
        reddit.too_many,
        *[replies.SERVER_ERROR] * 4,
        replies.UNAVAILABLE,
        replies.EXPIRED,
        html,
    ]
    start()(200)
    assert len(comments_in("live.db")) == 3
    (_, refused, following, *_) = (moment for moment, *_ in reddit.requests)
    assert following - refused >= 30
    assert status().subreddits[0].problem is None


def test_each_bad_subreddit_is_named_with_its_cause_and_stops_no_other(reddit, start, caplog):
    refusals = {"hidden": replies.PRIVATE, "gone": replies.BANNED, "walled": replies.QUARANTINED}
    reddit.subreddits |= refusals
    reddit.post(comments(range(3)))
    start(addresses=[*refusals, "tonw", "a/../api", "town"])(10)
    assert {each.subreddit: each.problem for each in status().subreddits} == {
        "hidden": "r/hidden is private.",
        "gone": "r/gone is banned.",
        "walled": "r/walled is closed to these keys: it may be private or quarantined.",
        "tonw": "r/tonw does not exist: check its spelling.",
        "a/../api": "r/a/../api is not a subreddit's name: check its spelling.",
        "town": None,
    }
    assert "r/hidden is private" in caplog.text
    assert len(comments_in("live.db")) == 3
    assert start(addresses=["hidden", "tonw"])(10).refusals == [
        "r/hidden is private.",
        "r/tonw does not exist: check its spelling.",
    ]


@pytest.mark.parametrize("token_reply", [None, (200, {"error": "invalid_grant"}, {})])
def test_wrong_keys_end_the_run_with_their_cause(reddit, start, token_reply):
    reddit.token_reply = token_reply
    secret = replies.CLIENT_SECRET if token_reply else "hunter2"
    with pytest.raises(RejoinderError, match="Reddit refused the keys") as raised:
        start(reddit_client_secret=secret)(10)
    assert secret not in str(raised.value)


@pytest.mark.parametrize("refusal", [BLOCKED, (408, "", {}), (400, "<html>Bad</html>", {})])
def test_a_token_that_is_not_renewed_at_once_is_no_sign_of_wrong_keys(reddit, start, refusal):
    run_for = start()
    run_for(3)
    reddit.failures, reddit.token_reply = [replies.EXPIRED], refusal
    run_for(10)
    assert status().subreddits[0].problem == f"r/town: Reddit answered {refusal[0]}."
    reddit.token_reply = None
    reddit.post(comments(range(3)))
    run_for(20)
    assert len(comments_in("live.db")) == 3


@pytest.mark.parametrize("refusal", [BLOCKED, replies.QUARANTINED])
def test_one_refusal_holds_a_subreddit_up_for_seconds(reddit, start, refusal):
    reddit.post(comments(range(3)))
    reddit.failures = [refusal, refusal]
    assert start()(3).refusals == []
    assert len(comments_in("live.db")) == 3


def test_an_unreachable_reddit_is_an_outage_that_keeps_the_keys(start):
    start(reddit_url=f"http://127.0.0.1:{free_port()}")(3)
    problem = status().subreddits[0].problem
    assert problem == "r/town: Reddit could not be reached (ConnectionError)."


def test_a_watermark_that_release_0_3_stored_carries_over(reddit, start):
    reddit.post(comments(range(450)))
    with Store("live.db") as store, store.transaction() as transaction:
        transaction.checkpoints.move([Checkpoint("reddit r/town/comments", NOW - 5000 + 300)])
    start()(3)
    assert len(comments_in("live.db")) == 200


def test_a_stored_watermark_that_lies_ahead_is_not_believed(reddit, start):
    reddit.post(comments(range(350)))
    with Store("live.db") as store, store.transaction() as transaction:
        transaction.checkpoints.move([Checkpoint("reddit r/town/comments", NOW + 30 * 86400)])
    start()(3)
    assert len(comments_in("live.db")) == 350


def test_a_page_that_stays_empty_is_a_recorded_gap(reddit, start):
    reddit.post(comments(range(10)))
    start()(3)
    reddit.post(comments(range(10, 450)))
    reddit.intercept = lambda request: request.query.get("after") == "t1_c250" and reddit.empty
    start()(30)
    (gap,) = status().gaps
    assert [t.timestamp() - NOW + 5000 for t in (gap.started_at, gap.ended_at)] == [9, 254]


def test_only_what_was_collected_live_from_reddit_is_looked_up_there(reddit, start, clock):
    with Store("live.db") as store:  # as a worker takes the demo, or a replayed file
        worker = LivePipeline(Pipeline(store, ContextHashTagger()), Settings())
        worker.process([comment("demo1", "demo0", "demo", created_at=clock.now())])
    reddit.post([*comments([0]), dump_comment("c1", "z" * 14, created_utc=NOW - 4000)])
    run_for = start()
    run_for(10)
    clock.sleep(86400)
    run_for(10)
    assert {name for names in asked_for(reddit) for name in names} == {"t3_s", "t1_c0", "t1_c1"}


def test_rechecks_get_a_share_when_polling_could_use_every_request(reddit, start, clock):
    reddit.subreddits |= dict.fromkeys(f"town{n}" for n in range(12))
    reddit.post(comments(range(900)))
    run_for = start(addresses=list(reddit.subreddits))
    run_for(25)
    clock.sleep(86400)
    reddit.requests.clear()
    run_for(25)
    assert 0.15 < len(asked_for(reddit)) / len(reddit.requests) < 0.3


def test_an_unreadable_item_is_rejected_once_and_its_neighbours_are_tagged(reddit, start):
    reddit.post([*comments([0]), *comments([1], link_id=None), *comments([2])])
    start()(20)
    assert set(comments_in("live.db")) == {"c0", "c2"}
    assert status().rejected == 1
