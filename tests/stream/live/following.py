"""A clock that never waits, and what a followed forum has left in the store."""

import time

import rejoinder
from rejoinder_stream.sources.live.clock import Clock
from tests.invented import select


class SkippingClock(Clock):
    def __init__(self):
        self._now = float(int(time.time()))

    def time(self):
        return self._now

    monotonic = time

    def sleep(self, seconds):
        self._now += seconds


def status(db="live.db"):
    with rejoinder.open(db) as reader:
        return reader.status()


def tagged(db="live.db"):
    """The tagged comments that have text, by that text."""
    rows = select(db, "SELECT * FROM tagged_comments WHERE body IS NOT NULL")
    assert len({row["body"] for row in rows}) == len(rows), "a comment is stored twice"
    return {row["body"]: row for row in rows}
