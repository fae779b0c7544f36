"""Real PRAW against the stand-in, feeding the embedded pipeline."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version

import pytest

import rejoinder
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.sources.live.ingestor import Ingestor
from rejoinder_stream.sources.live.listings import Listing
from rejoinder_stream.sources.live.reddit import Reddit
from tests.invented import (
    PSEUDONYMS,
    ContextHashTagger,
    comments_in,
    dump_comment,
    dump_submission,
    select,
)
from tests.services import reddit as replies
from tests.services.processes import free_port, wait_until

NOW = int(time.time())


@pytest.fixture
def reddit():
    with replies.StandInReddit() as stand_in:
        stand_in.post([dump_submission(created_utc=NOW - 9000)])
        yield stand_in


@pytest.fixture
def clock(monkeypatch):
    """Sleeping takes no time, and moves the monotonic clock on."""
    now = [1000.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))


@pytest.fixture
def start(reddit):
    """Starts an ingestor, and gives a function that runs it for some seconds."""
    with ExitStack() as stores:

        def start_ingestor(db="live.db", subreddits=("town",), deliver=None, **changes):
            settings = Settings(**reddit.settings | changes)
            store = stores.enter_context(Store(db))
            live = LivePipeline(Pipeline(store, ContextHashTagger()), settings)
            client = Reddit(settings, PSEUDONYMS)
            ingestor = Ingestor(
                subreddits, client, store, deliver or live.process, settings.poll_seconds
            )

            def run_for(seconds):
                end = time.monotonic() + seconds
                while time.monotonic() < end:
                    if not ingestor.step():
                        time.sleep(settings.poll_seconds / 5)
                    live.sweep()

            return run_for

        yield start_ingestor


def comments(numbers, **fields):
    return [dump_comment(f"c{n}", created_utc=NOW - 5000 + n, **fields) for n in numbers]


def status(db="live.db"):
    with rejoinder.open(db) as reader:
        return reader.status()


def test_a_burst_and_a_restart_lose_nothing_that_is_still_listed(reddit, start, clock, db):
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


def test_what_the_listing_no_longer_reaches_is_a_recorded_gap(reddit, start, clock, db):
    reddit.post(comments(range(10)))
    start(db)(3)
    reddit.post(comments(range(10, 1200)))
    start(db)(20)
    (gap,) = status(db).gaps
    assert (gap.subreddit, gap.started_at) == ("town", datetime.fromtimestamp(NOW - 5000 + 9, UTC))
    assert 200 <= gap.ended_at.timestamp() - (NOW - 5000) < 205
    assert len(comments_in(db)) == 1010


def test_a_subreddit_that_was_empty_loses_nothing_of_its_first_burst(reddit, start, clock):
    run_for = start()
    run_for(3)
    reddit.post(comments(range(250)))
    run_for(10)
    assert len(comments_in("live.db")) == 250


def test_the_watermark_waits_for_delivery(reddit, start, clock):
    reddit.post(comments(range(5)))
    start()(3)
    reddit.post(comments(range(5, 400)))

    def die(posts, _):
        if any(post.is_comment for post in posts):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        start(deliver=die)(3)
    start()(3)
    assert len(comments_in("live.db")) == 400


def test_a_comment_listed_late_or_out_of_order_is_still_taken(reddit, start, clock):
    reddit.post(comments([500]))
    run_for = start()
    run_for(3)
    # The old one ends up last on the first page, and must not end the search.
    reddit.post(comments([*range(501, 551), 0, *range(551, 650)]))
    run_for(6)
    assert len(comments_in("live.db")) == 151


def test_missing_parents_and_titles_are_fetched_a_hundred_at_a_time(reddit, start, clock, db):
    old = [dump_comment(f"p{n}", thread="old") for n in range(150)]
    reddit.post([dump_submission("old"), *old], listed=False)
    reddit.post([dump_comment(f"c{n}", f"p{n}", "old", created_utc=NOW - 9) for n in range(150)])
    start(db)(20)
    asked = [query["id"].split(",") for _, _, query, _ in reddit.requests if "id" in query]
    assert [len(names) for names in asked] == [100, 51]
    rows = comments_in(db).values()
    assert (len(rows), {bool(row["context_complete"]) for row in rows}) == (300, {True})


def test_a_parent_that_reddit_does_not_know_is_asked_for_once(reddit, start, clock):
    reddit.post([dump_comment("a", "vanished", created_utc=NOW)])
    run_for = start()
    run_for(30)
    assert sum("id" in query for _, _, query, _ in reddit.requests) == 1
    assert (status().waiting_orphans, comments_in("live.db")) == (1, {})
    start(orphan_seconds=0)(3)
    assert comments_in("live.db")["a"]["context_complete"] == 0


def test_recent_comments_are_checked_again_for_edits_and_deletions(reddit, start, db):
    now = int(time.time())
    reddit.post([dump_comment(name, created_utc=now, body="Fish &amp; chips") for name in "ab"])
    ages = [seconds / 60 for seconds in range(1, 120)]
    run_for = start(db, recheck_minutes=ages, poll_seconds=0.1, reddit_requests_per_minute=6000)

    def come_to(*bodies):
        run_for(0.2)
        return tuple(row["body"] for _, row in sorted(comments_in(db).items())) == bodies

    wait_until(lambda: come_to("Fish &amp; chips", "Fish &amp; chips"))  # live text is not escaped
    edited = dump_comment("a", created_utc=now, body="Chips", edited=now + 1.0)
    reddit.post([edited, dump_comment("b", created_utc=now, body="[removed]")], listed=False)
    wait_until(lambda: come_to("Chips", None))
    assert {"name": "t1_b"} not in select(db, "SELECT name FROM lookups")


def test_no_minute_holds_more_than_100_requests_and_every_subreddit_is_served(reddit, start, clock):
    names = [f"town{n}" for n in range(25)]
    reddit.subreddits = dict.fromkeys(names)
    start(subreddits=names, reddit_username="operator")(130)
    times = [moment for moment, *_ in reddit.requests]
    assert 90 <= max(sum(t <= later < t + 60 for later in times) for t in times) <= 100
    assert all(each.polled_at for each in status().subreddits)
    agent = f"python:rejoinder:{version('rejoinder')} (by /u/operator)"
    assert reddit.requests[0][3].startswith(agent)


def test_a_busy_listing_gets_scarce_requests_sooner_than_a_quiet_one():
    busy, quiet = (
        Listing("a", "comments", polled_at=50, rate=5),
        Listing("b", "comments", polled_at=0),
    )
    assert busy.urgency(60) > quiet.urgency(60)


def test_rate_limits_server_errors_and_an_expired_token_are_waited_out(reddit, start, clock):
    reddit.post(comments(range(3)))
    html = 200, "<html>Be right back</html>", {}
    reddit.failures = [
        replies.TOO_MANY,
        *[replies.SERVER_ERROR] * 4,
        replies.UNAVAILABLE,
        replies.EXPIRED,
        html,
    ]
    start()(60)
    assert len(comments_in("live.db")) == 3
    (_, refused, following, *_) = (moment for moment, *_ in reddit.requests)
    assert following - refused >= 4
    assert status().subreddits[0].problem is None


def test_each_bad_subreddit_is_named_with_its_cause_and_stops_no_other(
    reddit, start, clock, caplog
):
    refusals = {"hidden": replies.PRIVATE, "gone": replies.BANNED, "walled": replies.QUARANTINED}
    reddit.subreddits |= refusals
    reddit.post(comments(range(3)))
    start(subreddits=[*refusals, "tonw", "../api", "town"])(10)
    assert {each.subreddit: each.problem for each in status().subreddits} == {
        "hidden": "r/hidden is private.",
        "gone": "r/gone is banned.",
        "walled": "r/walled is closed to these keys: it may be private or quarantined.",
        "tonw": "r/tonw does not exist: check its spelling.",
        "../api": "r/../api is not a subreddit's name: check its spelling.",
        "town": None,
    }
    assert "r/hidden is private" in caplog.text
    assert len(comments_in("live.db")) == 3
    with pytest.raises(RejoinderError, match="None of the subreddits"):
        start(subreddits=["hidden", "tonw"])(10)


@pytest.mark.parametrize("token_reply", [None, (200, {"error": "invalid_grant"}, {})])
def test_wrong_keys_end_the_run_with_their_cause(reddit, start, clock, token_reply):
    reddit.token_reply = token_reply
    secret = replies.CLIENT_SECRET if token_reply else "hunter2"
    with pytest.raises(RejoinderError, match="Reddit refused the keys") as raised:
        start(reddit_client_secret=secret)(10)
    assert secret not in str(raised.value)


def test_an_unreachable_reddit_is_an_outage_that_keeps_the_keys(reddit, clock):
    settings = Settings(**reddit.settings | {"reddit_url": f"http://127.0.0.1:{free_port()}"})
    with pytest.raises(OutageError, match=r"^Reddit could not be reached \(ConnectionError\)\.$"):
        Reddit(settings, PSEUDONYMS).listing("town", "comments")


def test_an_unreadable_item_is_rejected_once_and_its_neighbours_are_tagged(reddit, start, clock):
    reddit.post([*comments([0]), *comments([1], link_id=None), *comments([2])])
    start()(20)
    assert set(comments_in("live.db")) == {"c0", "c2"}
    assert status().rejected == 1
