"""What every live source promises. A new one adds its stand-in to FORUMS."""

import gzip
import random
from itertools import repeat

import pytest

from rejoinder.store.erasure import Purge
from rejoinder.store.writer import Store
from rejoinder_stream.kafka import messages
from rejoinder_stream.sources.live import hackernews
from rejoinder_stream.sources.live.http import MOST_REPLY_BYTES
from tests.invented import select
from tests.services.discourse import StandInDiscourse
from tests.services.forum import TITLE
from tests.services.hackernews import StandInHackerNews
from tests.services.lemmy import StandInLemmy, StandInLemmy1
from tests.services.reddit import StandInReddit
from tests.stream.live.following import status, tagged

FORUMS = [StandInReddit, StandInLemmy, StandInLemmy1, StandInDiscourse, StandInHackerNews]
DAY = 86400


@pytest.fixture(params=FORUMS, ids=lambda forum: forum.__name__.removeprefix("StandIn"))
def forum(request, clock):
    with request.param(clock) as stand_in:
        yield stand_in


@pytest.fixture
def thread(forum):
    return forum.open("It would cost a lot.")


@pytest.fixture
def first(forum, thread):
    return forum.say("First.", thread, ago=300)


@pytest.fixture
def run_for(start, first):
    """An ingestor that has collected the first comment."""
    run = start()
    run(10)
    assert set(tagged()) == {"First."}
    return run


def burst(forum, thread):
    """More than a page holds, a second apart."""
    count = forum.page_size * 13 // 10
    said = [forum.say(f"Comment {n}.", thread, ago=count - n) for n in range(count)]
    return {"First.", *(each.text for each in said)}


def stored(column):
    return [row[column] for row in select("live.db", "SELECT * FROM posts ORDER BY created_at")]


def test_an_emote_alone_is_stored_and_not_tagged(forum, first, run_for):
    forum.say(":upvote:", first)
    run_for(10)
    assert (len(stored("name")), set(tagged())) == (3, {"First."})


def test_what_a_tool_has_overwritten_counts_as_deleted(forum, first, run_for):
    forum.say("This post was mass deleted and anonymized with Redact", first)
    run_for(10)
    assert (stored("body")[2], stored("author")[2], set(tagged())) == (None, None, {"First."})


def test_a_reply_is_stored_in_its_place_with_a_link_and_no_name(forum, first, run_for):
    reply = forum.say("Fish &amp; chips, <b> and all.", first, author="Wilbur")
    run_for(10)
    assert tagged()[reply.text]["context_complete"]
    assert stored("title") == [TITLE, None, None]
    assert stored("body") == ["It would cost a lot.", "First.", reply.text]
    assert stored("parent") == [None, *stored("name")[:2]]
    assert stored("url")[2] == forum.link(reply)
    assert stored("author")[0] == stored("author")[1] != stored("author")[2]
    assert "wilbur" not in str(select("live.db", "SELECT * FROM posts")).lower()
    (community,) = status().subreddits
    assert (community.tagged, bool(community.polled_at), community.problem) == (2, True, None)
    assert all("rejoinder" in each.headers["user-agent"] for each in forum.requests)


def test_a_burst_loses_nothing(forum, thread, run_for):
    said = burst(forum, thread)
    run_for(40)
    assert (set(tagged()), status().gaps) == (said, [])


def test_a_restart_loses_nothing_even_after_a_comment_dated_ahead(forum, thread, run_for, start):
    forum.say("From next month.", thread, ago=-30 * DAY)
    run_for(10)
    said = burst(forum, thread) | {"From next month."}
    start()(40)
    assert (set(tagged()), status().gaps) == (said, [])


def test_the_watermark_waits_for_delivery(forum, thread, run_for, start):
    def die(posts, _):
        if any(post.body == "Comment 0." for post in posts):
            raise KeyboardInterrupt

    said = burst(forum, thread)
    with pytest.raises(KeyboardInterrupt):
        start(deliver=die)(40)
    start()(40)
    assert set(tagged()) == said


def test_a_comment_that_is_listed_late_is_still_taken(forum, thread, run_for, clock):
    late = forum.say("Late.", thread, ago=200, is_listed=False)
    said = burst(forum, thread)
    run_for(40)
    assert set(tagged()) == said
    forum.change(late, is_listed=True)
    clock.sleep(600)
    run_for(10)
    assert set(tagged()) == said | {"Late."}


def test_missing_ancestors_are_fetched(forum, thread, start, monkeypatch):
    above = forum.say("Old.", forum.say("Older.", thread, ago=8000), ago=7000)
    forum.unlist(thread, above.parent, above)
    monkeypatch.setattr(hackernews, "FIRST_ITEMS", 1)
    forum.say("New.", above)
    start()(20)
    assert {body: row["depth"] for body, row in tagged().items()} == {
        "Older.": 0,
        "Old.": 1,
        "New.": 2,
    }
    assert all(row["context_complete"] and row["stance"] for row in tagged().values())


def test_an_edit_is_found(forum, first, run_for, clock):
    forum.unlist(first)
    forum.change(first, text="First, and better.", edited_at=int(clock.time()))
    clock.sleep(900)
    run_for(10)
    assert set(tagged()) == {"First, and better."}


@pytest.mark.parametrize(("days", "within"), [(0, 0.01), (3, 1), (400, 30)])
def test_a_deletion_is_found_at_any_age(forum, first, run_for, clock, days, within):
    forum.unlist(first)
    clock.sleep(days * DAY)
    run_for(5)
    assert set(tagged()) == {"First."}
    forum.change(first, is_deleted=True)
    clock.sleep(within * DAY)
    run_for(5)
    assert "First." not in stored("body")


def test_a_removed_comment_comes_back_when_it_is_approved(forum, first, run_for, clock):
    forum.change(first, is_removed=True)
    clock.sleep(900)
    run_for(10)
    assert (stored("body")[1], bool(stored("is_removed")[1])) == (None, True)
    forum.change(first, is_removed=False)
    clock.sleep(7200)
    run_for(10)
    assert set(tagged()) == {"First."}


def test_a_purged_post_is_neither_fetched_nor_published_again(forum, run_for, start, clock):
    with Store("live.db") as store:
        store.erasure().run(Purge(before=clock.now()), dry_run=False)
    delivered = []
    run_again = start(deliver=lambda posts, _: delivered.extend(posts))
    run_again(10)
    clock.sleep(DAY)
    run_again(10)
    assert (delivered, select("live.db", "SELECT * FROM lookups")) == ([], [])


def test_an_author_is_purged_by_the_name_that_the_forum_shows(forum, first, run_for, run):
    forum.say("Regretted.", first, author="Wilbur")
    run_for(10)
    assert "of 1 post on" in run("purge", "--db", "live.db", "--author", "wilbur").out
    assert set(tagged()) == {"First."}


def test_a_lookup_that_brings_nothing_erases_nothing_and_cancels_no_later_one(
    forum, first, run_for, clock
):
    def is_lookup(request):
        return "id" in request.query or any(p in request.path for p in ("/item/", "/by_number/"))

    forum.unlist(first)
    for nothing in (forum.empty, (404, "<html>Not Found</html>", {})):
        forum.intercept = lambda request, reply=nothing: is_lookup(request) and reply
        forum.requests.clear()
        clock.sleep(DAY)
        run_for(20)
        assert any(map(is_lookup, forum.requests))
        assert set(tagged()) == {"First."}
    forum.intercept = lambda request: None
    forum.change(first, is_deleted=True)
    clock.sleep(3600)
    run_for(10)
    assert tagged() == {}


def test_a_rate_limit_is_waited_out_and_a_catch_up_goes_on_after_it(forum, thread, run_for):
    said = burst(forum, thread)
    forum.requests.clear()
    forum.intercept = lambda request: len(forum.requests) in (2, 3) and forum.too_many
    run_for(110)
    assert forum.requests[2].at - forum.requests[1].at >= 30
    assert (set(tagged()), status().gaps, status().subreddits[0].problem) == (said, [], None)


@pytest.mark.parametrize("position", [2, 3])
def test_one_empty_reply_in_a_catch_up_loses_nothing(forum, thread, run_for, position):
    said = burst(forum, thread)
    forum.requests.clear()
    forum.intercept = lambda request: len(forum.requests) == position and forum.empty
    run_for(60)
    assert (set(tagged()), status().gaps) == (said, [])


def test_broken_replies_are_waited_out_and_shown_meanwhile(forum, thread, run_for):
    forum.say("Second.", thread)
    forum.failures = [
        (400, "<html>Bad Request</html>", {}),
        (400, {"fields": []}, {}),
        (200, {"data": []}, {}),
        (200, [], {}),
        (200, "", {}),
        (200, '{"comments": [{"comm', {}),
        (200, "[" * 100_000, {}),
        (200, "{}", {"content-length": 99}),
        (200, "{}", {"content-encoding": "gzip"}),
        (403, "<html>Checking your browser</html>", {}),
        (502, "<html>Bad Gateway</html>", {}),
    ]
    run_for(8)
    assert status().subreddits[0].problem
    run_for(450)
    assert (set(tagged()), status().subreddits[0].problem) == ({"First.", "Second."}, None)


def test_no_odd_value_in_a_reply_ends_the_run_or_blocks_a_worker(forum, first, start, clock):
    rng, delivered = random.Random(0), []
    odd = [None, True, -1, 10**30, 1e308, "", "\ud800\0", "../a?b", "a" * 200, [], [1], {}]

    def spoil(value):
        if rng.random() < 0.06:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: spoil(each) for key, each in value.items()}
        return list(map(spoil, value)) if isinstance(value, list) else value

    def spoiled(request):
        status, body, headers = forum.answer(request)
        return status, spoil(body), headers

    def publish(posts, rejections):
        for record in (*posts, *rejections):
            delivered.append(messages.decode(messages.encode(record, "secret")[1]))

    forum.intercept = spoiled
    run_for = start(deliver=publish)
    for n in range(25):
        forum.say(f"Comment {n}.", first)
        run_for(2)
        clock.sleep(600)
    assert any(each.rejection for each in delivered)
    assert sum(bool(each.post) for each in delivered) > 15


def test_a_redirect_is_not_followed(forum, run_for, start, clock):
    with type(forum)(clock) as elsewhere:
        forum.intercept = lambda request: (307, "", {"location": elsewhere.url + request.path})
        run_for(10)
        start()(10)  # Reddit's token is asked for again, with the keys
    assert elsewhere.requests == []
    assert status().subreddits[0].problem


@pytest.mark.parametrize("kind", ["endless", "compressed", "slow"])
def test_a_reply_is_not_read_without_bound(forum, run_for, clock, kind):
    def drip():
        while True:
            clock.sleep(1)
            yield b" "

    spaces = b" " * 2**20
    body, headers, problem = {
        "endless": (lambda: repeat(spaces), {}, "more than 16 MB"),
        "compressed": (
            lambda: [gzip.compress(spaces, 1) * (MOST_REPLY_BYTES // 2**20 + 1)],
            {"content-encoding": "gzip"},
            "more than 16 MB",
        ),
        "slow": (drip, {}, "took over 60 s"),
    }[kind]
    clock.sleep(5)
    forum.failures = [(200, body, headers)]
    run_for(0).step()
    assert problem in status().subreddits[0].problem
