"""Which model the views show, and which one is tagging."""

from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from rejoinder.domain.model_card import ModelCard
from rejoinder.errors import OutageError
from rejoinder.store.database import insert, lock
from rejoinder.store.posts import Posts
from rejoinder.store.schema import model_versions, posts, taggings

ACTIVE_VERSION = sa.select(model_versions.c.version).where(model_versions.c.is_active)
LOCK = ["model versions"]
_TAGGING_VERSION = sa.select(model_versions.c.version).where(model_versions.c.is_tagging)


def of_version(table: sa.Table, version: str | None) -> sa.ColumnElement[bool]:
    """Without a version, the active one."""
    return table.c.model_version == (version or ACTIVE_VERSION.scalar_subquery())


class Versions:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def adopt(self, version: str) -> bool:
        """Make this the tagging model. If it takes over from another, every post falls due."""
        lock(self._connection, LOCK)
        previous = self._connection.scalar(_TAGGING_VERSION)
        if previous == version:
            return False
        self._connection.execute(
            insert(self._connection, model_versions).on_conflict_do_nothing(),
            {
                "version": version,
                "added_at": datetime.now(UTC),
                "is_active": previous is None,
                "is_tagging": True,
            },
        )
        self._point("is_tagging", version)
        if previous is not None:
            Posts(self._connection).make_all_due()
        return previous is not None

    def describe(self, version: str, card: ModelCard) -> None:
        described = model_versions.update().where(model_versions.c.version == version)
        self._connection.execute(described.values(card=msgspec.json.encode(card).decode()))

    def card(self, version: str | None) -> ModelCard:
        chosen = model_versions.c.version == version if version else model_versions.c.is_active
        card = self._connection.scalar(sa.select(model_versions.c.card).where(chosen))
        return msgspec.json.decode(card or "{}", type=ModelCard)

    def tagging(self) -> str:
        return self._connection.scalar(_TAGGING_VERSION) or ""

    def hold(self, version: str) -> None:
        """Keep this the tagging model until the transaction ends."""
        lock(self._connection, LOCK, shared=True)
        if (tagging := self._connection.scalar(_TAGGING_VERSION)) != version:
            raise OutageError(
                f"Another process has moved this store to model {tagging}. "
                f"Use that model too, or stop that process and restart this one."
            )

    def activate_when_caught_up(self) -> None:
        """Show the tagging model once it has been over every comment that the views show now."""
        active = self._connection.scalar(ACTIVE_VERSION)
        tagging = self._connection.scalar(_TAGGING_VERSION)
        behind = sa.exists().where(
            posts.c.due.is_not(None),
            taggings.c.name == posts.c.name,
            taggings.c.model_version == active,
        )
        if tagging and tagging != active and not self._connection.scalar(sa.select(behind)):
            self._point("is_active", tagging)

    def _point(self, flag: str, version: str) -> None:
        self._connection.execute(
            model_versions.update().values({flag: model_versions.c.version == version})
        )
