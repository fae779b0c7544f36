"""Each ends in one clear line, and the same command then finishes the work."""

import resource
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from rejoinder.errors import RejoinderError
from rejoinder.store.engines import Access
from rejoinder.store.reader import Reader
from tests.invented import all_views, comments_in, dump_discussions, feed, write_dump
from tests.services.processes import Process, rejoinder_command

REPLAY = ("replay", "RC.ndjson", "--db")


@pytest.fixture
def expected(run):
    write_dump(Path("RC.ndjson"), dump_discussions(900))
    run(*REPLAY, "unbroken.db")
    return all_views("unbroken.db")


def test_a_replay_that_fills_the_disk_says_so_and_finishes_once_there_is_room(run, expected):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_200_000, limits[1]))
    try:
        stopped = run(*REPLAY, "run.db")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Check that its disk has room" in stopped.error
    assert 0 < len(comments_in("run.db")) < 900
    run(*REPLAY, "run.db")
    assert all_views("run.db") == expected


def test_two_replays_on_one_store_share_the_work(db, expected, tmp_path):
    first, second = (Process(rejoinder_command(*REPLAY, db), tmp_path / f"{n}.log") for n in "ab")
    with first, second:
        assert (first.child.wait(), second.child.wait()) == (0, 0), first.output() + second.output()
    for view in ("comment_tags", "tag_probabilities"):
        assert all_views(db)[view] == expected[view]
    assert sum(hour["comments"] for hour in all_views(db)["hourly_trends"]) == 900


def test_a_replay_into_a_locked_store_says_so_and_finishes_once_it_is_free(run, monkeypatch):
    monkeypatch.setattr("rejoinder.store.writer.Access", partial(Access, busy_seconds=0.01))
    write_dump(Path("RC.ndjson"), dump_discussions(5))
    run("migrate", "--db", "run.db")
    with closing(sqlite3.connect("run.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Another process is holding it" in run(*REPLAY, "run.db").error
    assert "5 tagged" in run(*REPLAY, "run.db").out


def test_a_query_past_its_time_is_stopped(db):
    feed(db)
    endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with Reader(db, query_seconds=1) as reader:
        with pytest.raises(RejoinderError, match=r"interrupted|timeout"):
            reader.query(endless)
        assert len(reader.query("SELECT 1")) == 1
