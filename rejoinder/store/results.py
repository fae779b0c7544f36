"""Comments' tags, and the rollup that always agrees with them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import sqlalchemy as sa

from rejoinder.records import Post
from rejoinder.scores import length_band
from rejoinder.stances import Position
from rejoinder.store.database import insert, upsert
from rejoinder.store.schema import (
    SCORE_UNITS,
    model_versions,
    subreddit_totals,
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
    risk: float | None = None
    reasons: frozenset[str] = frozenset()
    carried_from: str | None = None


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

    def of_other_models(self, names: Collection[str]) -> dict[str, Result]:
        """The latest for each, marked with the model that gave it."""
        rows = self._connection.execute(
            sa.select(taggings)
            .join(model_versions)
            .where(taggings.c.name.in_(names), taggings.c.model_version != self._version)
            .order_by(model_versions.c.is_active, model_versions.c.added_at)
        )
        return {
            row["name"]: replace(
                _result(row), carried_from=row["carried_from"] or row["model_version"]
            )
            for row in rows.mappings()
        }

    def save(self, results: Mapping[Post, Result], earlier: Mapping[str, Result]) -> None:
        """Write results in place of the `earlier` ones, and move the rollup by the difference."""
        if not results:
            return
        upsert(self._connection, taggings, [self._row(*entry) for entry in results.items()])

        by_hour: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        by_subreddit: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        for post, result in results.items():
            change = Counter(_counts(result))
            if post.name in earlier:
                change.subtract(_counts(earlier[post.name]))
            hour = post.created_at.replace(minute=0, second=0)
            by_hour[self._version, post.subreddit, hour, post.thread_id].update(change)
            by_subreddit[self._version, post.subreddit].update(change)
        self._add(thread_hours, by_hour)
        self._add(subreddit_totals, by_subreddit)

    def _add(self, table: sa.Table, changes: Mapping[tuple[Any, ...], Counter[str]]) -> None:
        """`changes` is by primary key. Workers share rows, so one order rules out deadlock."""
        keys = table.primary_key.columns.keys()
        counts = [column.name for column in table.c if not column.primary_key]
        add = insert(self._connection, table)
        sums = {name: table.c[name] + add.excluded[name] for name in counts}
        self._connection.execute(
            add.on_conflict_do_update(index_elements=table.primary_key, set_=sums),
            [
                dict(zip(keys, key, strict=True)) | {name: changes[key][name] for name in counts}
                for key in sorted(changes)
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
            "risk": result.risk,
            "reason_bits": to_bits(result.reasons),
            "carried_from": result.carried_from,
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
        row["risk"],
        from_bits(row["reason_bits"]),
        row["carried_from"],
    )


def _counts(result: Result) -> dict[str, int]:
    counts = {"comments": 1, "carried": int(result.carried_from is not None)}
    counts |= {f"tag_{name}": 1 for name in result.tags}
    counts |= {signal.name: 1 for signal in SIGNALS if signal.tags & result.tags}
    if result.responsiveness is not None:
        band = length_band(result.words)
        counts[f"scored_{band}"] = 1
        counts[f"score_units_{band}"] = round(result.responsiveness * SCORE_UNITS)
    return counts
