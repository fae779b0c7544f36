"""How far each source has been read: a file's line, a partition's offset, a listing's time."""

from collections.abc import Collection, Iterable
from dataclasses import asdict

import sqlalchemy as sa

from rejoinder.domain.post import Checkpoint
from rejoinder.store.bulk import upsert
from rejoinder.store.schema import checkpoints


class Checkpoints:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def positions(self, sources: Collection[str]) -> dict[str, int]:
        """0 for a source that has not been read."""
        rows = self._connection.execute(
            checkpoints.select().where(checkpoints.c.source.in_(sources))
        )
        return dict.fromkeys(sources, 0) | {row.source: row.position for row in rows}

    def has_any_starting(self, prefix: str) -> bool:
        is_such = checkpoints.c.source.startswith(prefix, autoescape=True)
        return bool(self._connection.scalar(sa.select(sa.exists().where(is_such))))

    def move(self, moved: Iterable[Checkpoint]) -> None:
        upsert(self._connection, checkpoints, [asdict(checkpoint) for checkpoint in moved])
