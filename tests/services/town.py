"""Invented talk on the stand-in Reddit, and the check that the stack has stored it all."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.invented import alerts_in, all_views, comments_in, dump_discussions, select, write_dump
from tests.services.processes import wait_until


class Town:
    """A subreddit on the stand-in, and all that has been posted in it."""

    def __init__(self, stack, comments=3000):
        self._stack = stack
        start = datetime.now(UTC) - timedelta(hours=5)  # between two rechecks
        records = dump_discussions(comments, threads=12, start=start, seconds_apart=1)
        self.posted, self._to_come = records[:12], records[12:]
        stack.reddit.post(self.posted)

    def say(self, count, listed=True):
        said, self._to_come = self._to_come[:count], self._to_come[count:]
        self.posted += said
        self._stack.reddit.post(said, listed)

    @contextmanager
    def talking(self):
        """Comments flow before, during and after the block, and all are then tagged."""
        stop = threading.Event()

        def talk():
            while not stop.wait(0.25):
                self.say(1)

        self.say(5)
        talker = threading.Thread(target=talk)
        talker.start()
        try:
            yield
        finally:
            stop.set()
            talker.join()
        self.say(5)
        self.wait_until_tagged()

    def wait_until_tagged(self):
        due = "SELECT count(*) FROM posts WHERE is_due"
        sql = f"SELECT count(*), ({due}) AS due FROM tagged_comments"
        settled = [{"count": len(self.posted) - 12, "due": 0}]
        try:
            wait_until(lambda: select(self._stack.db, sql) == settled, 60)
        except TimeoutError:
            pytest.fail(
                f"Expected {settled}. Logs: {self._stack.folder}\n{self._stack.run('status')}"
            )

    def assert_rows_equal_the_embedded_run(self):
        """The rollup is summed, so a comment counted twice would show in hourly_trends."""
        embedded = self._stack.postgres.new_database()
        dump = write_dump(self._stack.folder / "posted.ndjson", self.posted)
        self._stack.run("replay", dump, "--db", embedded)
        assert all_views(self._stack.db) == all_views(embedded)
        assert all(row["stance"] and row["risk"] for row in comments_in(self._stack.db).values())
        assert alerts_in(self._stack.db) == alerts_in(embedded)
        trees = "SELECT * FROM trees ORDER BY name"
        assert select(self._stack.db, trees) == select(embedded, trees)
        assert select(self._stack.db, "SELECT * FROM gaps") == []
