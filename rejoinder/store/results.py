"""Comments' results. The rollup moves with them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import sqlalchemy as sa

from rejoinder.domain.post import UNKNOWN_TIME, Post
from rejoinder.domain.result import Result
from rejoinder.domain.scores import Factors
from rejoinder.domain.stance import Position
from rejoinder.domain.tagging import Rhetoric
from rejoinder.domain.tags import TAG_NAMES, from_bits, to_bits
from rejoinder.store.bulk import among, insert_rows
from rejoinder.store.rollup import RollupChange
from rejoinder.store.schema import model_versions, taggings, trees

_COLUMNS = (
    *("name", "model_version", "tag_bits", "words", "responsiveness", "context_complete"),
    *("stance", "premise", "risk", "reason_bits", "carried_from", "abuse", "abuse_score"),
    *(*Factors._fields, *TAG_NAMES),
)
_NAMED = sa.select(*taggings.c[_COLUMNS]).where(among(taggings.c.name, "names"))
_OWN = _NAMED.where(taggings.c.model_version == sa.bindparam("version"))
_OWN_TAGS = _OWN.with_only_columns(*taggings.c["name", "tag_bits"])
_OTHERS = (
    _NAMED.join_from(taggings, model_versions)
    .where(taggings.c.model_version != sa.bindparam("version"))
    .order_by(model_versions.c.is_active, model_versions.c.added_at)
)


class Results:
    def __init__(self, connection: sa.Connection, version: str) -> None:
        self._connection = connection
        self._version = version

    def of(self, names: Collection[str]) -> dict[str, Result]:
        return {row[0]: _result(row) for row in self._rows(_OWN, names)}

    def tags_of(self, names: Collection[str]) -> dict[str, frozenset[str]]:
        return {row.name: from_bits(row.tag_bits) for row in self._rows(_OWN_TAGS, names)}

    def of_other_models(self, names: Collection[str]) -> dict[str, Result]:
        """The latest for each, marked with the model that gave it."""
        return {
            row.name: _result(row)._replace(carried_from=row.carried_from or row.model_version)
            for row in self._rows(_OTHERS, names)
        }

    def save(
        self, changes: Sequence[tuple[Post, Result | None]], earlier: Mapping[str, Result]
    ) -> None:
        """Write results in place of the `earlier` ones. None takes an earlier one back."""
        rollup = RollupChange()
        for post, result in changes:
            if result:
                rollup.count(post, result, 1)
            if post.name in earlier:
                rollup.count(post, earlier[post.name], -1)
        replaced = {post.name: result for post, result in changes if post.name in earlier}
        self._delete(taggings, replaced)
        self._delete(trees, [name for name, result in replaced.items() if not result])
        rows = (self._row(post, result) for post, result in changes if result)
        insert_rows(self._connection, taggings, _COLUMNS, rows)
        rollup.apply(self._connection, self._version)

    def add_to_trends(self, dated: Sequence[Post]) -> None:
        """Count the results of posts that had no time when they were saved."""
        rollup, results = RollupChange(), self.of([post.name for post in dated])
        for post in dated:
            if result := results.get(post.name):
                rollup.count(replace(post, created_at=UNKNOWN_TIME), result, -1)
                rollup.count(post, result, 1)
        rollup.apply(self._connection, self._version)

    def save_trees(self, rhetoric: Mapping[str, Rhetoric], earlier: Mapping[str, Result]) -> None:
        """Write trees, in place of any that came with the `earlier` results."""
        self._delete(trees, rhetoric.keys() & earlier.keys())
        rows = ([n, self._version, msgspec.json.encode(r).decode()] for n, r in rhetoric.items())
        insert_rows(self._connection, trees, ("name", "model_version", "rhetoric"), rows)

    def _delete(self, table: sa.Table, names: Collection[str]) -> None:
        if names:
            own = table.delete().filter_by(model_version=self._version)
            self._connection.execute(own.where(among(table.c.name, "names")), {"names": names})

    def _rows(self, query: sa.Select[Any], names: Collection[str]) -> Sequence[sa.Row[Any]]:
        wanted = {"names": names, "version": self._version}
        return self._connection.execute(query, wanted).all() if names else []

    def _row(self, post: Post, result: Result) -> list[Any]:
        return [
            *(post.name, self._version, to_bits(result.tags), result.words, result.responsiveness),
            *(result.context_complete, *(result.position or (None, None)), result.risk),
            *(to_bits(result.reasons), result.carried_from, result.abuse, result.abuse_score),
            *(*(result.factors or (None, None, None)), *result.probabilities),
        ]


def _result(row: Sequence[Any]) -> Result:
    tags, words, score, is_complete, stance, premise, risk, reasons, carried_from, *rest = row[2:]
    abuse, abuse_score, relevance, novelty, substance, *probabilities = rest
    position = stance and Position(stance, premise)
    return Result(
        probabilities,
        from_bits(tags),
        words,
        score,
        is_complete,
        position,
        risk,
        from_bits(reasons),
        carried_from,
        None if relevance is None else Factors(relevance, novelty, substance),
        abuse,
        abuse_score,
    )
