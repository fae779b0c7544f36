"""The counts for each thread and hour, and for each subreddit, that every trend is made of."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from rejoinder.domain.post import Post
from rejoinder.domain.result import Result
from rejoinder.domain.scores import LENGTH_BANDS, length_band
from rejoinder.domain.tags import SIGNALS
from rejoinder.store.bulk import upsert_rows
from rejoinder.store.schema import ROLLUP_COUNTS, SCORE_UNITS, subreddit_totals, thread_hours

_HOUR_COLUMNS = ("model_version", "subreddit", "hour", "thread_id", *ROLLUP_COUNTS)
_TOTAL_COLUMNS = ("model_version", "subreddit", "comments", "carried")
_SCORED, _SCORE_UNITS = (
    [ROLLUP_COUNTS.index(f"{kind}_{band}") for band in range(len(LENGTH_BANDS))]
    for kind in ("scored", "score_units")
)
_ABUSE_CHECKED = ROLLUP_COUNTS.index("abuse_checked")


def start_of_hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)


class RollupChange:
    def __init__(self) -> None:
        self._hours: dict[tuple[str, datetime, str], list[int]] = defaultdict(
            lambda: [0] * len(ROLLUP_COUNTS)
        )
        self._totals: dict[str, list[int]] = defaultdict(lambda: [0, 0])

    def count(self, post: Post, result: Result, sign: int) -> None:
        totals = self._totals[post.subreddit]
        totals[0] += sign
        totals[1] += sign * (result.carried_from is not None)
        if not post.has_time:
            return
        hour = start_of_hour(post.created_at)
        counts = self._hours[post.subreddit, hour, post.thread_id]
        for place in _places(result.tags):
            counts[place] += sign
        if result.responsiveness is not None:
            band = length_band(result.words)
            counts[_SCORED[band]] += sign
            counts[_SCORE_UNITS[band]] += sign * round(result.responsiveness * SCORE_UNITS)
        if result.abuse_score is not None:
            counts[_ABUSE_CHECKED] += sign
        if result.abuse:
            counts[ROLLUP_COUNTS.index(result.abuse)] += sign

    def rows(self, version: str) -> Iterator[list[Any]]:
        """Gives the change as rows of `thread_hours`."""
        # Workers share rows, so one order rules out deadlock.
        return ([version, *key, *self._hours[key]] for key in sorted(self._hours))

    def apply(self, connection: sa.Connection, version: str) -> None:
        upsert_rows(connection, thread_hours, _HOUR_COLUMNS, self.rows(version), "add")
        totals = ([version, name, *self._totals[name]] for name in sorted(self._totals))
        upsert_rows(connection, subreddit_totals, _TOTAL_COLUMNS, totals, "add")

        for (subreddit, hour, _), (comments, *_) in self._hours.items():
            if comments < 0:
                in_hour = thread_hours.delete().filter_by(hour=hour)
                for emptied in (in_hour, subreddit_totals.delete()):
                    connection.execute(
                        emptied.filter_by(model_version=version, subreddit=subreddit, comments=0)
                    )


@lru_cache(maxsize=4096)
def _places(tags: frozenset[str]) -> list[int]:
    """Of the counts that a comment with these tags adds one to."""
    names = ["comments", *(f"tag_{t}" for t in tags), *(s.name for s in SIGNALS if s.tags & tags)]
    return [ROLLUP_COUNTS.index(name) for name in names]
