"""Comments' tags, and the rollup that always agrees with them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from rejoinder.records import Post
from rejoinder.scores import length_band
from rejoinder.stances import Position
from rejoinder.store.database import insert, upsert
from rejoinder.store.schema import (
    ROLLUP_COUNTS,
    SCORE_UNITS,
    taggings,
    thread_hours,
    trees,
)
from rejoinder.tagging import Rhetoric
from rejoinder.tagset import SIGNALS, TAG_NAMES, from_bits, to_bits


@dataclass(frozen=True, slots=True)
class Result:
    probabilities: Sequence[float]
    tags: frozenset[str]
    words: int
    responsiveness: float | None
    context_complete: bool
    position: Position | None = None


class Results:
    def __init__(self, connection: sa.Connection, version: str) -> None:
        self._connection = connection
        self._version = version

    def of(self, names: Collection[str]) -> dict[str, Result]:
        rows = self._connection.execute(
            taggings.select().where(
                taggings.c.name.in_(names), taggings.c.model_version == self._version
            )
        )
        return {row["name"]: _result(row) for row in rows.mappings()}

    def save(self, results: Mapping[Post, Result], earlier: Mapping[str, Result]) -> None:
        """Write results in place of the `earlier` ones, and move the rollup by the difference."""
        if not results:
            return
        upsert(self._connection, taggings, [self._row(*entry) for entry in results.items()])

        changes: dict[tuple[str, datetime, str], Counter[str]] = defaultdict(Counter)
        for post, result in results.items():
            hour = post.created_at.replace(minute=0, second=0)
            change = changes[post.subreddit, hour, post.thread_id]
            change.update(_counts(result))
            if post.name in earlier:
                change.subtract(_counts(earlier[post.name]))

        add = insert(self._connection, thread_hours)
        sums = {name: thread_hours.c[name] + add.excluded[name] for name in ROLLUP_COUNTS}
        self._connection.execute(
            add.on_conflict_do_update(index_elements=thread_hours.primary_key, set_=sums),
            [
                {
                    "model_version": self._version,
                    "subreddit": subreddit,
                    "hour": hour,
                    "thread_id": thread,
                }
                | {name: change[name] for name in ROLLUP_COUNTS}
                for (subreddit, hour, thread), change in changes.items()
            ],
        )

    def save_trees(self, rhetoric: Mapping[str, Rhetoric]) -> None:
        rows = [
            {
                "name": name,
                "model_version": self._version,
                "rhetoric": msgspec.json.encode(r).decode(),
            }
            for name, r in rhetoric.items()
        ]
        upsert(self._connection, trees, rows)

    def _row(self, post: Post, result: Result) -> dict[str, Any]:
        return {
            "name": post.name,
            "model_version": self._version,
            "context_complete": result.context_complete,
            "words": result.words,
            "responsiveness": result.responsiveness,
            "tag_bits": to_bits(result.tags),
            "stance": result.position and result.position.stance,
            "premise": result.position and result.position.premise,
            **dict(zip(TAG_NAMES, result.probabilities, strict=True)),
        }


def _result(row: sa.RowMapping) -> Result:
    return Result(
        [row[name] for name in TAG_NAMES],
        from_bits(row["tag_bits"]),
        row["words"],
        row["responsiveness"],
        row["context_complete"],
        row["stance"] and Position(row["stance"], row["premise"]),
    )


def _counts(result: Result) -> dict[str, int]:
    counts = {"comments": 1}
    counts |= {f"tag_{name}": 1 for name in result.tags}
    counts |= {signal.name: 1 for signal in SIGNALS if signal.tags & result.tags}
    if result.responsiveness is not None:
        band = length_band(result.words)
        counts[f"scored_{band}"] = 1
        counts[f"score_units_{band}"] = round(result.responsiveness * SCORE_UNITS)
    return counts
