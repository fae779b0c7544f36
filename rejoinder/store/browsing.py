"""What the dashboard's lists and maps ask. With a `since`, no cost grows with the store."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

import pandas as pd
import sqlalchemy as sa

from rejoinder.domain.alerts import Alert
from rejoinder.domain.tags import HOSTILE
from rejoinder.search import Search
from rejoinder.store.database import Database
from rejoinder.store.matching import has_tag, in_scope, is_tagging, matching
from rejoinder.store.rollup import start_of_hour
from rejoinder.store.schema import posts, taggings, thread_hours

ThreadOrder = Literal["latest", "comments", "hostile", "abusive"]

_EXCERPT = 90
# Grouped by the bare column, SQLite would walk its whole index and ignore the period.
_THREAD_ID = posts.c.thread_id + sa.literal_column("''")


class Browser:
    """A `Search` given to it spells its communities as the store does."""

    def __init__(self, database: Database, version: str) -> None:
        self._database = database
        self._version = version

    def count(self, search: Search) -> int:
        with self._database.transaction() as connection:
            return int(connection.scalar(matching(search, self._version, sa.func.count())) or 0)

    def start_of_latest(
        self, count: int, subreddit: str | None, before: datetime
    ) -> datetime | None:
        """Gives the time at which the latest so many posts begin, or None if there are no more.

        That is a whole hour, unless it would add over a quarter to them.
        """
        written = posts.c.created_at
        times = sa.select(written).where(written < before).order_by(written.desc()).limit(1)
        times = times.where(posts.c.subreddit == subreddit) if subreddit else times
        with self._database.transaction() as connection:
            start: datetime | None = connection.scalar(times.offset(count))
            limit = start and connection.scalar(times.offset(count + count // 4))
        if start is None or (limit and start_of_hour(start) <= limit):
            return start
        return start_of_hour(start)

    def hours(
        self, subreddit: str, since: datetime | None, before: datetime | None = None
    ) -> pd.DataFrame:
        """Counts a community's tagged comments in each hour, from the one that holds `since`."""
        hour = thread_hours.c.hour
        comments = sa.cast(sa.func.sum(thread_hours.c.comments), sa.BigInteger).label("comments")
        found = sa.select(hour, comments).where(
            thread_hours.c.model_version == self._version,
            thread_hours.c.subreddit == subreddit,
            hour >= start_of_hour(since) if since else sa.true(),
            hour < before if before else sa.true(),
        )
        return self._database.frame(found.group_by(hour).order_by(hour))

    def count_threads(self, search: Search) -> int:
        """Counts the threads that have a comment in the search's communities and period."""
        threads = sa.select(sa.func.count(_THREAD_ID.distinct())).where(*in_scope(search))
        with self._database.transaction() as connection:
            return connection.execute(threads.where(posts.c.parent.is_not(None))).scalar_one()

    def threads(self, search: Search, order: ThreadOrder, part: slice) -> pd.DataFrame:
        """Lists a part of those threads, and counts their comments in the period."""
        found = matching(
            replace(search, untagged_too=True),
            self._version,
            _THREAD_ID.label("thread_id"),
            sa.func.min(posts.c.subreddit).label("subreddit"),
            sa.func.max(posts.c.created_at).label("latest"),
            sa.func.count().label("comments"),
            sa.func.avg(taggings.c.responsiveness).label("responsiveness"),
            sa.func.count(sa.case((has_tag(taggings, HOSTILE.tags), 1))).label("hostile"),
            sa.func.count(taggings.c.abuse).label("abusive"),
            sa.func.count(taggings.c.abuse_score).label("checked"),
        )
        ranked = found.group_by(_THREAD_ID).order_by(sa.desc(order), sa.desc("latest"), _THREAD_ID)
        return self._database.frame(ranked.slice(part.start, part.stop))

    def tree(self, thread_id: str) -> pd.DataFrame:
        """Gives only what it takes to order a thread and number its speakers."""
        found = sa.select(*posts.c["name", "link", "author"]).filter_by(thread_id=thread_id)
        return self._database.frame(found.order_by(posts.c.created_at, posts.c.name))

    def outline(self, thread_id: str) -> pd.DataFrame:
        """Gives only what it takes to order and map a thread, since one may have 100,000 posts."""
        found = (
            sa.select(
                *posts.c["name", "link", "branch", "author", "subreddit", "created_at", "url"],
                sa.func.substr(posts.c.body, 1, _EXCERPT).label("excerpt"),
                *taggings.c["tag_bits", "responsiveness", "risk", "abuse", "abuse_score", "stance"],
            )
            .join_from(posts, taggings, is_tagging(self._version), isouter=True)
            .where(posts.c.thread_id == thread_id)
        )
        return self._database.frame(found.order_by(posts.c.created_at, posts.c.name))

    def flagged(self, alert: Alert) -> list[str]:
        """Names the comments that an alert counts, whatever the threshold has become since."""
        is_abusive, risk = taggings.c.abuse.is_not(None), taggings.c.risk
        found = matching(Search(), self._version, posts.c.name).where(
            posts.c.branch == alert.branch,
            is_abusive if alert.abuse else ~is_abusive & risk.is_not(None),
        )
        if not alert.abuse:
            found = found.order_by(risk.desc(), posts.c.name).limit(alert.flagged_comments)
        with self._database.transaction() as connection:
            return list(connection.scalars(found))
