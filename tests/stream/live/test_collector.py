"""Several sites at once, and standard input, on real threads and the real clock."""

import io
import threading
import time
from datetime import UTC, datetime

import pytest

from rejoinder.analysis.diagnosis import Condition, conditions
from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings
from rejoinder.store.health import Watch
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.sources.live import collector
from rejoinder_stream.sources.live.addresses import parse_addresses
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.collector import collect
from rejoinder_stream.sources.live.forums import open_sources
from rejoinder_stream.sources.live.stdin import MOST_LINE_BYTES, Stdin
from tests.invented import (
    PSEUDONYMS,
    ContextHashTagger,
    comment,
    dump_comment,
    dump_submission,
    feed,
    ndjson,
    select,
)
from tests.services.discourse import StandInDiscourse
from tests.services.lemmy import StandInLemmy
from tests.stream.live.following import status, tagged


def follow(sources, until=lambda: False):
    with Store("live.db") as store:
        live = LivePipeline(Pipeline(store, ContextHashTagger()), Settings())

        def between():
            if until():
                raise KeyboardInterrupt

        collect(sources, store, live.process, Settings(poll_seconds=0.1), between)
        live.finish()


def at(*addresses):
    return open_sources(parse_addresses(addresses), Settings(), PSEUDONYMS, Clock())


def piped(*lines, site="board.example"):
    source = Stdin(site, io.BytesIO(ndjson(lines)), PSEUDONYMS, Clock())
    return [(source, parse_addresses(["-"], site))]


def test_a_site_that_hangs_holds_up_no_other_and_two_sites_never_mix():
    released = threading.Event()
    with StandInLemmy() as hanging, StandInLemmy() as lemmy, StandInDiscourse() as discourse:
        hanging.intercept = lambda _: released.wait() and None
        for forum in (lemmy, discourse):  # both are post 2 in thread 1
            forum.say(f"On {forum.host}.", forum.open())
        with pytest.raises(KeyboardInterrupt):
            follow(at(hanging.url, lemmy.url, discourse.url), until=lambda: len(tagged()) == 2)
        assert hanging.requests
        assert not any(each.problem for each in status().subreddits)  # no timeout yet
        released.set()
    assert len({row["thread_id"] for row in tagged().values()}) == 2


def test_a_collector_restarted_with_a_shorter_list_leaves_no_fault_behind(monkeypatch):
    def known():
        return set(conditions(status(), datetime.now(UTC)).values())

    monkeypatch.setattr(collector, "_BEAT_SECONDS", 0.4)
    with Store("live.db") as store, store.transaction() as transaction:
        transaction.health.note_watches([Watch("dropped", None, "It is private.")])
    time.sleep(1)  # the store's times are in whole seconds
    with StandInLemmy() as lemmy, pytest.raises(KeyboardInterrupt):
        follow(at(lemmy.url), until=lambda: Condition.DROPPED in known())
    assert known() == {Condition.DROPPED, Condition.QUIET}


def test_an_address_that_is_no_forum_ends_the_run_with_a_line_that_says_so():
    with StandInLemmy() as blog, StandInLemmy() as moved:
        blog.intercept = lambda _: (200, "<html>My blog</html>", {})
        moved.intercept = lambda request: (301, "", {"location": blog.url + request.path})
        with pytest.raises(RejoinderError) as raised:
            follow(at(blog.url, moved.url))
    assert f"{blog.url} does not answer as a Lemmy or Discourse forum" in str(raised.value)
    assert f"{moved.url} redirects to '{blog.url}/posts.json'" in str(raised.value)


def test_lines_on_standard_input_are_tagged_and_later_ones_change_them():
    follow(
        piped(
            {"id": 1, "title": "A bridge?", "author": "Mabel"},
            {"id": 1, "thread_id": 1, "text": "Yes.", "created_at": "2024-03-01T12:00:00Z"},
            {"id": 2, "thread_id": 1, "parent_id": 1, "html": "<p>No &amp; never.</p>"},
            {"id": 3, "thread_id": 1, "parent_id": 2, "text": "Rude.", "author": 7},
            {"id": 4, "thread_id": 1, "parent_id": 99, "text": "Zebras."},
            {"id": 5, "thread_id": 1, "parent_id": 2, "text": "Regretted."},
            {"id": 5, "thread_id": 1, "deleted": True},
            {"id": 6, "thread_id": 1, "text": "[deleted]", "author": "[deleted]"},
            *[b""] * 300,  # so that the rest comes in another batch, within the same second
            {"id": 3, "thread_id": 1, "deleted": True},
            {"id": 4, "thread_id": 1, "parent_id": 99, "text": "An orphan."},
        )
    )
    complete = {body: bool(row["context_complete"]) for body, row in tagged().items()}
    assert complete == {"Yes.": True, "No & never.": True, "An orphan.": False}
    assert select("live.db", "SELECT * FROM lookups") == []


def test_a_deletion_needs_no_more_than_its_ids_even_while_its_post_is_still_in_kafka():
    reply = {"id": 3, "thread_id": 1, "parent_id": 2, "community": "town", "text": "Regretted."}
    published = []
    with Store("live.db") as store:
        for line in (reply | {"created_at": 1e9}, {"id": 3, "thread_id": 1, "deleted": True}):
            collect(piped(line), store, lambda posts, _: published.extend(posts), Settings())
    feed("live.db", published)
    assert select("live.db", "SELECT parent_id, subreddit, state FROM replies") == [
        {"parent_id": "2@board.example", "subreddit": "town@board.example", "state": "deleted"}
    ]


def test_a_live_copy_dates_a_post_that_a_table_gave_no_time():
    feed("live.db", [comment("a", created_at=UNKNOWN_TIME)])
    follow(piped(dump_comment("a"), site="reddit.com"))
    assert select("live.db", "SELECT comments FROM hourly_trends") == [{"comments": 1}]


def test_a_bad_line_is_rejected_by_its_number_and_the_rest_are_read(caplog):
    follow(
        piped(
            b"{not json",
            b'{"text": "' + b"a" * 3 * MOST_LINE_BYTES + b'"}',
            {"id": 1, "text": "No thread."},
            {"id": 2, "thread_id": 1, "body": "No text."},
            dump_comment("a"),
            {"id": 3, "thread_id": 1, "text": "Fine."},
            {"id": 3, "thread_id": 2, "text": "Fine."},
        )
    )
    rows = select("live.db", "SELECT position, cause FROM rejected ORDER BY position")
    assert {row["position"]: row["cause"] for row in rows} == {
        0: "another post has this id, under a different parent, thread or forum",
        1: "not valid JSON",
        2: "longer than 1,048,576 bytes",
        3: "thread_id is missing, and so is the title of an opening post",
        4: "text is missing",
        5: "it is in Reddit's form: give --site reddit.com",
    }
    assert "standard input, line 4 was rejected: text is missing." in caplog.text
    assert set(tagged()) == {"Fine."}


def test_reddits_own_json_can_be_piped_in():
    follow(piped(dump_submission(), dump_comment("a"), site="reddit.com"))
    assert tagged()["The words of a."]["comment_id"] == "a"
