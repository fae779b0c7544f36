"""The rollup of a period, to the second."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from rejoinder.domain.post import Post
from rejoinder.store.communities import spelled
from rejoinder.store.results import Results
from rejoinder.store.rollup import RollupChange, start_of_hour
from rejoinder.store.schema import ROLLUP_COUNTS, posts, thread_hours
from rejoinder.store.versions import ACTIVE_VERSION


def rollup_of(
    connection: sa.Connection,
    subreddit: str,
    version: str | None,
    since: datetime | None,
    before: datetime | None,
) -> pd.DataFrame:
    """Gives the stored rows of the period's whole hours, and counts the parts of hours at its ends.

    The `hour` of a row that starts at `since` is that moment, so it lies in the period too.
    `seconds` says how long each row lasts from its `hour`.
    """
    version = version or connection.scalar(ACTIVE_VERSION) or ""
    whole = thread_hours.select().filter_by(model_version=version, subreddit=spelled(subreddit))
    if since:
        whole = whole.where(thread_hours.c.hour >= since)
    if before:
        whole = whole.where(thread_hours.c.hour < start_of_hour(before))
    rows: list[Any] = list(connection.execute(whole))
    seconds = [3600.0] * len(rows)
    for start, end in _parts_of_hours(since, before):
        rows += _count(connection, subreddit, version, start, end)
        seconds += [(end - start).total_seconds()] * (len(rows) - len(seconds))
    return _frame(rows).assign(seconds=seconds)


def _frame(rows: list[Any]) -> pd.DataFrame:
    """The counts go through NumPy, since pandas would take far longer to infer their type."""
    keys = thread_hours.primary_key.columns.keys()
    counts = np.array([row[len(keys) :] for row in rows], np.int64).reshape(-1, len(ROLLUP_COUNTS))
    places = pd.DataFrame([row[: len(keys)] for row in rows], columns=keys)
    return pd.concat([places, pd.DataFrame(counts, columns=ROLLUP_COUNTS)], axis=1)


def _parts_of_hours(
    since: datetime | None, before: datetime | None
) -> Iterator[tuple[datetime, datetime]]:
    if since and since != start_of_hour(since):
        hour_ends = start_of_hour(since) + timedelta(hours=1)
        yield since, min(hour_ends, before or hour_ends)
    if before and before != (hour := start_of_hour(before)) and not (since and since > hour):
        yield hour, before


def _count(
    connection: sa.Connection, subreddit: str, version: str, start: datetime, end: datetime
) -> list[tuple[Any, ...]]:
    written = sa.select(*posts.c["name", "parent", "thread_id", "subreddit", "created_at"]).where(
        posts.c.subreddit == spelled(subreddit),
        posts.c.created_at >= start,
        posts.c.created_at < end,
    )
    found = {row.name: Post(*row) for row in connection.execute(written)}
    counts = RollupChange()
    for name, result in Results(connection, version).of(list(found)).items():
        counts.count(found[name], result, 1)
    return [(version, name, start, *rest) for _, name, _, *rest in counts.rows(version)]
