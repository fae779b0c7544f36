"""The store, opened for reading: what `rejoinder.open` returns."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Self

import msgspec
import pandas as pd
import sqlalchemy as sa

from rejoinder.analysis.sample import Sample
from rejoinder.citation import methods_paragraph
from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.post import COMMENT, SUBMISSION, UNKNOWN_TIME, Gap
from rejoinder.domain.tagging import Rhetoric
from rejoinder.domain.text import normalise
from rejoinder.errors import RejoinderError
from rejoinder.store.alerts import Alerts
from rejoinder.store.browsing import Browser
from rejoinder.store.checkpoints import Checkpoints
from rejoinder.store.comments import Comments
from rejoinder.store.communities import spelled
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder.store.faults import cause_of
from rejoinder.store.health import Health, Status
from rejoinder.store.periods import rollup_of
from rejoinder.store.queue import Queue
from rejoinder.store.samples import Samples
from rejoinder.store.schema import (
    model_versions,
    notes,
    posts,
    pseudonym_secret,
    subreddit_totals,
    taggings,
    thread_hours,
    trees,
)
from rejoinder.store.thresholds import Thresholds
from rejoinder.store.versions import Versions, of_version

_VIEWS = (
    "tagged_comments, replies, thread_titles, comment_tags, tag_probabilities, hourly_trends, "
    "branch_alerts or other_languages"
)


class Reader:
    """Methods that take `version` read the active model's results without one."""

    def __init__(self, db: str | os.PathLike[str], query_seconds: float | None = None) -> None:
        self._database = Database(db, Access(read_only=True, query_seconds=query_seconds))
        self._database.require_current_schema()

    @contextmanager
    def stream(self, sql: str) -> Iterator[tuple[list[str], Iterator[Sequence[Any]]]]:
        """The column names and rows of one SELECT, fetched as they are used."""
        with self._database.transaction() as connection:
            # PostgreSQL takes only a single SELECT as a cursor, so nothing can undo read-only mode.
            connection.execution_options(stream_results=True, no_parameters=True)
            try:
                rows = connection.exec_driver_sql(sql)
                if not rows.returns_rows:
                    raise RejoinderError(f"The query asks for nothing. Give a SELECT on {_VIEWS}.")
                yield list(rows.keys()), iter(rows)
            except sa.exc.DBAPIError as error:
                raise RejoinderError(
                    f"The query failed ({cause_of(error)}). "
                    f"Queries are read-only: give one SELECT on {_VIEWS}."
                ) from None

    def query(self, sql: str) -> pd.DataFrame:
        """Runs one SELECT on the views, and gives its rows."""
        with self.stream(sql) as (columns, rows):
            return pd.DataFrame(list(rows), columns=columns)

    def model_versions(self) -> pd.DataFrame:
        """Every model that has tagged this store, the active one first."""
        columns = model_versions.c
        listed = sa.select(columns.version, columns.added_at, columns.is_active)
        return self._database.frame(
            listed.order_by(columns.is_active.desc(), columns.added_at.desc())
        )

    def subreddits(self, version: str | None = None) -> pd.DataFrame:
        """Each subreddit's size and first and last hour, the one with most threads first."""
        hours = _hours_and_undated(version).c
        threads = sa.func.count(hours.thread_id.distinct()).label("threads")
        return self._database.frame(
            sa.select(
                hours.subreddit,
                threads,
                _total(hours.comments).label("comments"),
                sa.func.min(hours.hour).label("first_hour"),
                sa.func.max(hours.hour).label("last_hour"),
            )
            .group_by(hours.subreddit)
            .order_by(threads.desc(), hours.subreddit)
        )

    def totals(self, version: str | None = None) -> pd.DataFrame:
        """Each subreddit's comments and last hour, the largest first, at a fixed cost.

        Where no comment has a time, the last hour is UNKNOWN_TIME.
        """
        totals = subreddit_totals.c
        never = sa.literal(UNKNOWN_TIME, thread_hours.c.hour.type)
        last_hour = sa.select(sa.func.coalesce(sa.func.max(thread_hours.c.hour), never)).where(
            thread_hours.c.model_version == totals.model_version,
            thread_hours.c.subreddit == totals.subreddit,
        )
        return self._database.frame(
            sa.select(*totals["subreddit", "comments", "carried"], last_hour.label("last_hour"))
            .where(of_version(subreddit_totals, version))
            .order_by(totals.comments.desc(), totals.subreddit)
        )

    def rollup(
        self,
        subreddit: str,
        since: datetime | None = None,
        version: str | None = None,
        before: datetime | None = None,
    ) -> pd.DataFrame:
        """Counts the period's comments for each thread and hour: what `trends` takes."""
        with self._database.transaction() as connection:
            return rollup_of(connection, subreddit, version, since, before)

    def threads(
        self,
        subreddit: str,
        limit: int = 500,
        version: str | None = None,
        since: datetime | None = None,
    ) -> pd.DataFrame:
        """A subreddit's threads, the latest to have a comment first."""
        hours = _hours_and_undated(version, subreddit, since).c
        comments = _total(hours.comments).label("comments")
        last_hour = sa.func.max(hours.hour).label("last_hour")
        return self._database.frame(
            sa.select(hours.thread_id, comments, last_hour)
            .group_by(hours.thread_id)
            .order_by(last_hour.desc().nulls_last(), comments.desc(), hours.thread_id)
            .limit(limit)
        )

    def titles(self, thread_ids: Sequence[str]) -> dict[str, str]:
        """The titles that are known, by thread id."""
        names = [SUBMISSION + thread_id for thread_id in thread_ids]
        found = sa.select(posts.c.thread_id, posts.c.title).where(posts.c.name.in_(names))
        with self._database.transaction() as connection:
            return {row.thread_id: row.title for row in connection.execute(found) if row.title}

    def thread(self, thread_id: str, version: str | None = None) -> pd.DataFrame:
        """A thread's posts, oldest first. `tags` maps each given tag to its probability."""
        return self.comments(version).thread(thread_id)

    def sample(self, version: str | None = None) -> Sample:
        """The randomly drawn comments with their labels: what corrects an estimate."""
        with self._database.transaction() as connection:
            return Samples(connection).read(version)

    def comments(self, version: str | None = None) -> Comments:
        return Comments(self._database, version)

    def browser(self, version: str) -> Browser:
        return Browser(self._database, version)

    @contextmanager
    def alerts(self) -> Iterator[Alerts]:
        with self._database.transaction() as connection:
            yield Alerts(connection)

    def card(self, version: str | None = None) -> ModelCard:
        with self._database.transaction() as connection:
            return Versions(connection).card(version)

    def methods(self, version: str | None = None) -> str:
        """A paper's paragraph on the model: its version, its accuracy and its references."""
        if not (version := version or next(iter(self.model_versions()["version"]), None)):
            raise RejoinderError("No model has tagged this store. Replay something first.")
        return methods_paragraph(version, self.card(version))

    def alert_threshold(self, version: str | None = None) -> float | None:
        """The risk that opens an alert. None for a model without a forecaster."""
        with self._database.transaction() as connection:
            return Thresholds(connection).in_use(version)

    def notes(self, subreddit: str) -> pd.DataFrame:
        marked = sa.select(notes.c.at, notes.c.text).where(notes.c.subreddit == spelled(subreddit))
        return self._database.frame(marked.order_by(notes.c.at))

    def has_secret(self, fingerprint: str) -> bool:
        return not self._database.frame(
            pseudonym_secret.select().filter_by(fingerprint=fingerprint)
        ).empty

    def rhetoric(self, comment_id: str, version: str | None = None) -> tuple[str, Rhetoric] | None:
        """A comment's normalised text, and its RST tree over that. None where either is lacking."""
        found = (
            sa.select(posts.c.body, trees.c.rhetoric)
            .join_from(posts, trees)
            .where(posts.c.name == COMMENT + comment_id, of_version(trees, version))
            .where(posts.c.body.is_not(None), posts.c.change_distance.is_distinct_from(0))
            .where(posts.c.failure.is_(None))
        )
        with self._database.transaction() as connection:
            row = connection.execute(found).first()
        if row is None:
            return None
        text, rhetoric = normalise(row.body).text, msgspec.json.decode(row.rhetoric, type=Rhetoric)
        # An earlier model's tree may be of the text before an edit.
        return (text, rhetoric) if rhetoric.tree.edges[-1] == len(text) else None

    def gaps(self, subreddit: str) -> list[Gap]:
        """The times for which some of a subreddit's posts may be missing."""
        with self._database.transaction() as connection:
            return Health(connection).gaps(subreddit)

    def status(self) -> Status:
        with self._database.transaction() as connection:
            return Health(connection).status()

    def set_aside(self) -> dict[str, int]:
        """How many posts the model fails on, for each cause."""
        with self._database.transaction() as connection:
            return Queue(connection).failures()

    def positions(self, sources: Collection[str]) -> dict[str, int]:
        """How far each source has been read."""
        with self._database.transaction() as connection:
            return Checkpoints(connection).positions(sources)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _total(column: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    return sa.cast(sa.func.sum(column), sa.BigInteger)  # PostgreSQL would give a Decimal


def _hours_and_undated(
    version: str | None, subreddit: str | None = None, since: datetime | None = None
) -> sa.Subquery:
    """The rollup's counts, and with no hour the comments that it leaves out for having no time."""
    hours = sa.select(*thread_hours.c["subreddit", "thread_id", "hour", "comments"])
    undated = (
        sa.select(*posts.c["subreddit", "thread_id"], sa.null(), sa.literal(1))
        .join_from(posts, taggings)
        .where(posts.c.created_at == UNKNOWN_TIME, of_version(taggings, version))
    )
    if subreddit is None:
        return hours.where(of_version(thread_hours, version)).union_all(undated).subquery()
    hours = hours.where(_in_subreddit(subreddit, version, since))
    if since and since > UNKNOWN_TIME:
        return hours.subquery()
    return hours.union_all(undated.where(posts.c.subreddit == spelled(subreddit))).subquery()


def _in_subreddit(
    subreddit: str, version: str | None, since: datetime | None
) -> sa.ColumnElement[bool]:
    is_late_enough = thread_hours.c.hour >= since if since else sa.true()
    return sa.and_(
        thread_hours.c.subreddit == spelled(subreddit),
        of_version(thread_hours, version),
        is_late_enough,
    )
