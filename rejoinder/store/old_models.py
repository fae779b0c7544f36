"""Drops the results of a model that the store no longer shows."""

import time
from collections.abc import Iterator

import sqlalchemy as sa

from rejoinder.errors import RejoinderError
from rejoinder.store.database import Database, lock
from rejoinder.store.posts import Posts
from rejoinder.store.results import Results
from rejoinder.store.schema import (
    model_versions,
    subreddit_totals,
    taggings,
    thread_hours,
    thresholds,
    trees,
)
from rejoinder.store.versions import LOCK

_RESULTS_A_TRANSACTION = 1000
_PAUSE_SECONDS = 0.02  # between batches, in which SQLite's other writers get their turn


def drop_model(database: Database, version: str) -> Iterator[int]:
    """Yields the results in each batch as it is committed. The rollup keeps step with them."""
    own = sa.select(taggings.c.name).filter_by(model_version=version).order_by(taggings.c.name)
    last = ""
    while True:
        with database.transaction() as connection:
            _require_unused(connection, version)
            batch = own.where(taggings.c.name > last).limit(_RESULTS_A_TRANSACTION)
            if not (names := connection.scalars(batch).all()):
                for table in (trees, thread_hours, subreddit_totals, thresholds):
                    connection.execute(table.delete().filter_by(model_version=version))
                connection.execute(model_versions.delete().filter_by(version=version))
                return
            results, stored = Results(connection, version), Posts(connection).named(names)
            results.save([(each.post, None) for each in stored.values()], results.of(names))
        yield len(names)
        last = names[-1]
        time.sleep(_PAUSE_SECONDS)


def _require_unused(connection: sa.Connection, version: str) -> None:
    lock(connection, LOCK)  # not shared, since a post that gains its time moves every rollup
    model = connection.execute(model_versions.select().filter_by(version=version)).first()
    if model is None:
        raise RejoinderError(f"The store has no model {version}. `drop-model` alone lists them.")
    if model.is_active or model.is_tagging:
        raise RejoinderError(
            f"Model {version} is in use. Only one that `retag` has replaced can be dropped."
        )
