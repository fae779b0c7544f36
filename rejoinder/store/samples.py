"""Random samples for labelling, recorded with all that it takes to know each comment's chance."""

import heapq
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from rejoinder.analysis.labels import Answer, Label, Rating
from rejoinder.analysis.sample import Drawn, Sample, Span
from rejoinder.domain.fingerprints import fingerprint
from rejoinder.domain.post import bare_id
from rejoinder.domain.tags import from_bits
from rejoinder.errors import RejoinderError
from rejoinder.search import Search
from rejoinder.store.database import lock
from rejoinder.store.matching import is_tagging, matching
from rejoinder.store.rollup import start_of_hour
from rejoinder.store.schema import (
    answers,
    corrections,
    drawn,
    posts,
    samples,
    taggings,
    thread_hours,
)
from rejoinder.store.versions import Versions, of_version

_HOUR = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Draw:
    names: list[str]
    chance: float
    spans: dict[str, tuple[datetime, datetime]]  # by community, in whole hours


class Samples:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def draw(self, search: Search, size: int, seed: int | None) -> Draw:
        """Gives every tagged comment with text that was not yet drawn the same chance."""
        # Labels find their rollup rows by the hour, so a sample is of whole hours.
        since, before = (at and _hour_from(at) for at in (search.since, search.before))
        scope = Search(subreddits=search.subreddits, since=since, before=before)
        is_open = posts.c.body.is_not(None) & posts.c.name.not_in(sa.select(drawn.c.name))
        ends = sa.func.min(posts.c.created_at), sa.func.max(posts.c.created_at)
        totals = matching(
            scope, None, posts.c.subreddit, *ends, sa.func.count(sa.case((is_open, 1)))
        )
        communities = self._connection.execute(totals.group_by(posts.c.subreddit)).all()

        ordered = matching(scope, None, posts.c.name).where(is_open).order_by(posts.c.name)
        frame = self._connection.scalars(ordered, execution_options={"yield_per": 10_000})
        chance = random.Random(seed).random
        if not (names := heapq.nsmallest(size, frame, key=lambda _: chance())):
            raise RejoinderError("No tagged comment with text is left to draw. Widen the filters.")
        return Draw(
            names,
            len(names) / max(sum(count for *_, count in communities), len(names)),
            {name: (start_of_hour(a), start_of_hour(b) + _HOUR) for name, a, b, _ in communities},
        )

    def record(self, draw: Draw) -> None:
        lock(self._connection, ["the samples"])
        number = (self._connection.scalar(sa.select(sa.func.max(samples.c.sample))) or 0) + 1
        spans = [
            {"sample": number, "subreddit": name, "since": since, "before": before}
            | {"chance": draw.chance, "comments": self._comments_in(name, since, before, None)}
            for name, (since, before) in draw.spans.items()
        ]
        self._connection.execute(samples.insert(), spans)
        rows = [{"name": n, "sample": number, "position": at} for at, n in enumerate(draw.names)]
        self._connection.execute(drawn.insert(), rows)

    def read(self, version: str | None) -> Sample:
        spans = []
        for row in self._connection.execute(samples.select()).all():
            now = self._comments_in(row.subreddit, row.since, row.before, version)
            present = min(row.comments / max(now, 1), 1)
            spans.append(
                Span(row.sample, row.subreddit, row.since, row.before, row.chance, present)
            )

        labels: list[Label] = [
            Rating(bare_id(name), rater, from_bits(bits), score)
            for name, rater, bits, score in self._connection.execute(corrections.select())
        ]
        given = self._connection.execute(answers.select())
        labels += (Answer(bare_id(name), *rest) for name, *rest in given)
        learned = Versions(self._connection).card(version).learned_from

        found = (
            sa.select(drawn, *posts.c["subreddit", "thread_id", "created_at", "body"])
            .add_columns(*taggings.c["tag_bits", "responsiveness", "abuse", "abuse_score"])
            .join_from(drawn, posts, posts.c.name == drawn.c.name)
            .join(taggings, is_tagging(version))
            .where(posts.c.name.in_(sa.select(drawn.c.name)))  # or SQLite reads every result
        )
        return Sample(
            spans,
            [
                Drawn(
                    bare_id(row.name),
                    row.sample,
                    row.subreddit,
                    row.thread_id,
                    row.created_at,
                    from_bits(row.tag_bits),
                    row.responsiveness,
                    row.abuse,
                    row.abuse_score is not None,
                    fingerprint(row.body or "") in learned,
                )
                for row in self._connection.execute(found)
            ],
            labels,
        )

    def _comments_in(
        self, subreddit: str, since: datetime, before: datetime, version: str | None
    ) -> int:
        hours = thread_hours.c
        total = sa.select(sa.func.sum(hours.comments)).where(
            of_version(thread_hours, version),
            hours.subreddit == subreddit,
            hours.hour >= since,
            hours.hour < before,
        )
        return int(self._connection.scalar(total) or 0)


def _hour_from(moment: datetime) -> datetime:
    return start_of_hour(moment) + _HOUR * (moment != start_of_hour(moment))
