"""Questions about single comments: searches, chains, samples and back-tests.

Each takes a `Search`. With a `since` or a `limit`, its cost does not grow with the store.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from rejoinder.analysis.backtest import Backtest, Mark, with_marks
from rejoinder.analysis.labels import Rating
from rejoinder.domain.alerts import Kind, State
from rejoinder.domain.fingerprints import fingerprint
from rejoinder.domain.post import SUBMISSION, Post, bare_id
from rejoinder.domain.scores import Factors
from rejoinder.domain.tags import HOSTILE, TAG_NAMES, from_bits
from rejoinder.search import Search, tags_named
from rejoinder.store.bulk import among
from rejoinder.store.database import Database
from rejoinder.store.matching import has_tag, in_scope, is_parent, is_tagging, matching, parents
from rejoinder.store.posts import Posts
from rejoinder.store.schema import corrections, drawn, posts, subreddit_totals, taggings, verdicts
from rejoinder.store.versions import Versions, of_version

_submissions = posts.alias("submissions")

_POST_COLUMNS = (
    "name",
    "link",
    "branch",
    "thread_id",
    "subreddit",
    "created_at",
    "author",
    "title",
    "body",
    "is_notice",
    "is_removed",
    "is_purged",
    "unknown_language",
)
_RESULT_COLUMNS = (
    "context_complete",
    "responsiveness",
    *Factors._fields,
    "abuse",
    "abuse_score",
    "risk",
    "stance",
    "premise",
    "reason_bits",
    "tag_bits",
    *TAG_NAMES,
)

_FEWEST_IN_AN_EXCHANGE = 3
_ROWS_A_FETCH = 2000
_START_OF_TIME = datetime(1000, 1, 1, tzinfo=UTC)


class Comments:
    def __init__(self, database: Database, version: str | None) -> None:
        self._database = database
        self._version = version

    def search(self, search: Search, limit: int = 100, offset: int = 0) -> pd.DataFrame:
        """Newest first. `tags` maps each given tag to its probability."""
        # Without a bound on the time, SQLite would read and sort every result.
        search = replace(search, since=search.since or _START_OF_TIME)
        found = self._matching(search, *posts.c[_POST_COLUMNS], *taggings.c[_RESULT_COLUMNS])
        newest = found.order_by(posts.c.created_at.desc(), posts.c.name.desc())
        return _with_tags(self._database.frame(newest.limit(limit).offset(offset)))

    def thread(self, thread_id: str) -> pd.DataFrame:
        return self._posts(posts.c.thread_id == thread_id, posts.c.created_at, posts.c.name)

    def untagged(self, threads: Collection[str]) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        """Finds these threads' comments that have no result, oldest first."""
        found = sa.select(*posts.c["thread_id", "name", "link", "author", "created_at"]).where(
            among(posts.c.thread_id, "threads"),
            posts.c.parent.is_not(None),
            ~sa.exists().where(is_tagging(self._version)),
        )
        with self._database.transaction() as connection:
            in_order = found.order_by(posts.c.created_at, posts.c.name)
            return connection.execute(in_order, {"threads": threads}).all()

    def named(self, names: Sequence[str]) -> pd.DataFrame:
        return self._posts(posts.c.name.in_(names))

    def texts(self, names: Sequence[str]) -> dict[str, str]:
        with self._database.transaction() as connection:
            return {name: each.post.text for name, each in Posts(connection).named(names).items()}

    def in_other_languages(self, search: Search) -> int:
        """How many were written in its subreddits and period."""
        counted = sa.select(sa.func.count()).where(posts.c.unknown_language.is_not(None))
        with self._database.transaction() as connection:
            return connection.execute(counted.where(*in_scope(search))).scalar_one()

    def chain(self, name: str, most: int) -> pd.DataFrame:
        """A post under its nearest ancestors, oldest first."""
        above = posts.alias("above")
        walk = (
            sa.select(above.c.name, above.c.link, sa.literal(1).label("step"))
            .where(above.c.name == name)
            .cte(recursive=True)
        )
        walk = walk.union_all(
            sa.select(above.c.name, above.c.link, walk.c.step + 1).where(
                above.c.name == walk.c.link, walk.c.step < most
            )
        )
        return self._posts(posts.c.name == walk.c.name, walk.c.step.desc())

    def removals(self, search: Search) -> pd.DataFrame:
        removed = self._matching(
            replace(search, is_removed=True), *posts.c["thread_id", "created_at"]
        )
        return self._database.frame(removed)

    def moves(self, search: Search) -> pd.DataFrame:
        """For each parent's tag and reply's tag: the pairs with both, and their share and lift."""
        pairs = self._matching(search, parents.c.tag_bits.label("parent"), taggings.c.tag_bits)
        bits = self._database.frame(pairs.join(parents, is_parent())).to_numpy(np.int64)
        parent, reply = (
            (bits[:, [side]] >> np.arange(len(TAG_NAMES)) & 1).astype(float) for side in (0, 1)
        )
        both = parent.T @ reply
        share = both / parent.sum(0).clip(min=1)[:, None]
        usual = reply.sum(0) / max(len(reply), 1)
        index = pd.MultiIndex.from_product([TAG_NAMES] * 2, names=["parent_tag", "reply_tag"])
        columns = {
            "replies": both.astype(int),
            "share": share,
            "lift": share / usual.clip(min=1e-12),
        }
        table = pd.DataFrame({name: c.ravel() for name, c in columns.items()}, index).reset_index()
        return table[table["replies"] > 0].reset_index(drop=True)

    def exchanges(self, search: Search) -> pd.DataFrame:
        """Branches of two or more speakers and no hostility or abuse, the most responsive first."""
        # Grouped by the bare column, SQLite would walk its whole index and ignore the period.
        branch = posts.c.branch + sa.literal_column("''")
        scored = sa.func.count(taggings.c.responsiveness)
        is_reply = posts.c.branch != posts.c.name
        converging = sa.func.count(
            sa.case((is_reply & has_tag(taggings, tags_named("convergence")), 1))
        )
        branches = (
            self._matching(
                search,
                branch.label("branch"),
                *(
                    sa.func.min(column).label(column.name)
                    for column in posts.c["thread_id", "subreddit"]
                ),
                sa.func.count().label("comments"),
                sa.func.avg(taggings.c.responsiveness).label("responsiveness"),
                converging.label("converging"),
            )
            .group_by(branch)
            .having(scored >= _FEWEST_IN_AN_EXCHANGE)
            .having(sa.func.count(posts.c.author.distinct()) > 1)
        )
        found = self._database.frame(branches)
        # Anywhere in the branch, and not just in the period.
        spoiled = self._matching(Search(), posts.c.branch).where(
            among(posts.c.branch, "branches"),
            has_tag(taggings, HOSTILE.tags) | taggings.c.abuse.is_not(None),
        )
        with self._database.transaction() as connection:
            names = set(connection.scalars(spoiled, {"branches": list(found["branch"])}))
        found = found[~found["branch"].isin(names)]
        return found.sort_values(["responsiveness", "branch"], ascending=False, ignore_index=True)

    def backtest(self, search: Search, threshold: float | None) -> Backtest:
        """The alerts that this threshold gives, each at its branch's first comment of its kind."""
        columns = posts.c["branch", "name", "thread_id", "subreddit", "created_at", "url"]
        is_abusive = taggings.c.abuse.is_not(None)
        kind = sa.case((is_abusive, Kind.ABUSE.value), else_=Kind.HEATING_UP.value).label("kind")
        is_flagged = (
            is_abusive if threshold is None else is_abusive | (taggings.c.risk >= threshold)
        )
        # One pass gives a row for each flagged comment, and one for the others of each date.
        groups = self._matching(
            search,
            sa.case((is_flagged, posts.c.name)).label("flagged"),
            sa.func.date(posts.c.created_at).label("day"),
            sa.func.count().label("comments"),
            sa.func.min(posts.c.created_at).label("earliest"),
            sa.func.max(posts.c.created_at).label("latest"),
        ).where(is_abusive | taggings.c.risk.is_not(None) | taggings.c.abuse_score.is_not(None))
        counts = self._database.frame(groups.group_by("flagged", "day"))
        flagged = self._matching(Search(), *columns, kind, *taggings.c["risk", "abuse"])
        names = list(counts["flagged"].dropna())
        flagged = flagged.where(among(posts.c.name, "names")).params(names=names)
        found = self._database.frame(flagged.order_by(posts.c.created_at, posts.c.name))
        given = sa.select(*verdicts.c["branch", "kind", "state", "seen_until"]).where(
            verdicts.c.branch.in_(self._matching(search, posts.c.branch))
        )
        with self._database.transaction() as connection:
            rows = connection.execute(given.order_by(verdicts.c.id))
            marks = {(row.branch, row.kind): Mark(State(row.state), row.seen_until) for row in rows}
        comments, days = int(counts["comments"].sum()), max(_days_covered(counts), 1 / 24)
        alerts = found.drop_duplicates(["branch", "kind"], ignore_index=True)
        alerts = alerts.astype(object).where(alerts.notna(), None)
        return Backtest(threshold, comments, days, with_marks(alerts, marks), marks)

    def next_to_rate(self, search: Search, rater: str, skipped: Sequence[str] = ()) -> str | None:
        """Gives a random comment's id: drawn ones first, since only those correct estimates.

        All raters meet them in one order, so that their work overlaps.
        """
        rated = sa.exists().where(corrections.c.name == posts.c.name, corrections.c.rater == rater)
        open_ = self._matching(search, posts.c.name).where(
            posts.c.body.is_not(None), ~rated, posts.c.name.not_in(skipped)
        )
        sampled = open_.join(drawn, drawn.c.name == posts.c.name)
        with self._database.transaction() as connection:
            if name := connection.scalar(sampled.order_by(*drawn.c["sample", "position"]).limit(1)):
                return bare_id(name)
            names = connection.scalars(open_.where(~posts.c.is_notice))
            first = min(
                names, key=lambda name: hashlib.sha256(name.encode()).digest(), default=None
            )
        return first and bare_id(first)

    def ratings(self) -> list[tuple[Rating, Rating | None]]:
        """Each blind rating, with the model's own unless it was adapted on that comment."""
        tagged = sa.and_(taggings.c.name == corrections.c.name, of_version(taggings, self._version))
        found = (
            sa.select(corrections, *taggings.c["tag_bits", "responsiveness"], posts.c.body)
            .join_from(corrections, taggings, tagged, isouter=True)
            .outerjoin(posts, posts.c.name == corrections.c.name)
        )
        with self._database.transaction() as connection:
            learned = Versions(connection).card(self._version).learned_from
            return [
                (
                    Rating(bare_id(name), rater, from_bits(bits), rating),
                    None
                    if own_bits is None or fingerprint(body or "") in learned
                    else Rating(bare_id(name), "", from_bits(own_bits), score),
                )
                for name, rater, bits, rating, own_bits, score, body in connection.execute(found)
            ]

    def get(self, name: str) -> Post | None:
        with self._database.transaction() as connection:
            stored = Posts(connection).named([name]).get(name)
        return stored.post if stored else None

    def stream(self, search: Search) -> Iterator[dict[str, Sequence[Any]]]:
        """Every column of every match, thread by thread, a bounded number of rows at a time."""
        submission = _submissions.c["title", "body", "author", "created_at", "source_id", "url"]
        found = (
            self._matching(search, posts, *(c for c in taggings.c if c.name != "name"))
            .add_columns(*(column.label(f"thread_{column.name}") for column in submission))
            .outerjoin(_submissions, _submissions.c.name == SUBMISSION + posts.c.thread_id)
            .order_by(posts.c.thread_id, posts.c.created_at, posts.c.name)
        )
        with self._database.transaction() as connection:
            rows = connection.execution_options(yield_per=_ROWS_A_FETCH).execute(found)
            for some in rows.partitions():
                yield dict(zip(rows.keys(), zip(*some, strict=True), strict=True))

    def _posts(
        self,
        condition: sa.ColumnElement[bool],
        *order: sa.ColumnElement[Any],
    ) -> pd.DataFrame:
        found = sa.select(*posts.c[_POST_COLUMNS], *taggings.c[_RESULT_COLUMNS])
        found = found.join_from(posts, taggings, is_tagging(self._version), isouter=True)
        return _with_tags(self._database.frame(found.where(condition).order_by(*order)))

    def _matching(self, search: Search, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
        if search.subreddits:
            name, asked = subreddit_totals.c.subreddit, [s.lower() for s in search.subreddits]
            with self._database.transaction() as connection:
                spelled = set(
                    connection.scalars(sa.select(name).where(sa.func.lower(name).in_(asked)))
                )
            search = replace(search, subreddits=tuple(sorted(spelled)) or search.subreddits)
        return matching(search, self._version, *columns)


def _days_covered(counts: pd.DataFrame) -> float:
    """Gives the days from the first comment to the last, less the dates that have none."""
    if counts.empty:
        return 0
    first, last = counts["earliest"].min(), counts["latest"].max()
    empty_dates = (last.date() - first.date()).days + 1 - counts["day"].nunique()
    return float((last - first) / timedelta(days=1) - empty_dates)


def _with_tags(frame: pd.DataFrame) -> pd.DataFrame:
    rows = [None if pd.isna(row["tag_bits"]) else row for row in frame.to_dict("records")]
    tags = [row and {tag: row[tag] for tag in from_bits(int(row["tag_bits"]))} for row in rows]
    reasons = [from_bits(int(row["reason_bits"]) if row else 0) for row in rows]
    return frame.drop(columns=["tag_bits", "reason_bits", *TAG_NAMES]).assign(
        tags=pd.Series(tags, dtype=object), reasons=pd.Series(reasons, dtype=object)
    )
