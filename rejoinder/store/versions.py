"""Which model the views show, and which one is tagging."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from rejoinder.domain.model_card import ModelCard
from rejoinder.errors import ModelChangedError, RejoinderError
from rejoinder.store.bulk import upsert
from rejoinder.store.database import lock
from rejoinder.store.queue import Queue
from rejoinder.store.schema import IS_DUE, model_versions, posts, taggings

ACTIVE_VERSION = sa.select(model_versions.c.version).where(model_versions.c.is_active)
LOCK = ["model versions"]
_TAGGING_VERSION = sa.select(model_versions.c.version).where(model_versions.c.is_tagging)
_IS_BEHIND = sa.select(
    sa.exists().where(
        IS_DUE,
        taggings.c.name == posts.c.name,
        taggings.c.model_version == ACTIVE_VERSION.scalar_subquery(),
    )
)


@dataclass(frozen=True, slots=True)
class ModelOrigin:
    """Where a process's model comes from, which decides whether it may take a store over."""

    shipped_with: str | None = None  # the release, for the weights that come with Rejoinder
    is_replacement: bool = False  # the user has asked for the store to be moved to it

    def may_replace(self, shipped_with: str | None) -> bool:
        """Whether it may take over from a model of that release, as an upgrade does."""
        if self.is_replacement or not (self.shipped_with and shipped_with):
            return self.is_replacement
        return _numbers(self.shipped_with) >= _numbers(shipped_with)


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def of_version(table: sa.Table, version: str | None) -> sa.ColumnElement[bool]:
    """Without a version, the active one."""
    return table.c.model_version == (version or ACTIVE_VERSION.scalar_subquery())


class Versions:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def adopt(self, version: str, origin: ModelOrigin) -> bool:
        """Make this the tagging model, and say whether it takes over: then every post is due."""
        lock(self._connection, LOCK)
        tagging = _TAGGING_VERSION.add_columns(model_versions.c.shipped_with)
        previous, shipped_with = self._connection.execute(tagging).first() or (None, None)
        takes_over = previous not in (None, version)
        if takes_over and not origin.may_replace(shipped_with):
            raise RejoinderError(
                f"This store is tagged by model {previous}, and this command has model {version}. "
                "Give it the store's model with --model, use another --db, "
                "or move the store to this one with `rejoinder retag`."
            )
        row = {"version": version, "added_at": datetime.now(UTC), "is_active": previous is None}
        upsert(self._connection, model_versions, [row | {"is_tagging": True}], "ignore")
        own = model_versions.update().where(model_versions.c.version == version)
        self._connection.execute(own.values(shipped_with=origin.shipped_with))
        self._point("is_tagging", version)
        if takes_over:
            Queue(self._connection).make_all_due()
        return takes_over

    def describe(self, version: str, card: ModelCard) -> None:
        described = model_versions.update().where(model_versions.c.version == version)
        self._connection.execute(described.values(card=msgspec.json.encode(card).decode()))

    def card(self, version: str | None) -> ModelCard:
        chosen = model_versions.c.version == version if version else model_versions.c.is_active
        card = self._connection.scalar(sa.select(model_versions.c.card).where(chosen))
        return msgspec.json.decode(card or "{}", type=ModelCard)

    def known(self) -> list[str]:
        return sorted(self._connection.scalars(sa.select(model_versions.c.version)))

    def tagging(self) -> str:
        return self._connection.scalar(_TAGGING_VERSION) or ""

    def hold_all(self) -> None:
        """Let no model come or go until the transaction ends. Call it before locking a thread."""
        lock(self._connection, LOCK, shared=True)

    def hold(self, version: str) -> None:
        """Keep this the tagging model until the transaction ends."""
        self.hold_all()
        if (tagging := self._connection.scalar(_TAGGING_VERSION)) != version:
            raise ModelChangedError(
                f"Another process has moved this store to model {tagging}. "
                "Restart this one with that model, or go back with `rejoinder retag`."
            )

    def activate_when_caught_up(self) -> None:
        """Show the tagging model once it has been over every comment that the views show now."""
        active = self._connection.scalar(ACTIVE_VERSION)
        tagging = self._connection.scalar(_TAGGING_VERSION)
        if tagging and tagging != active and not self._connection.scalar(_IS_BEHIND):
            self._point("is_active", tagging)

    def _point(self, flag: str, version: str) -> None:
        self._connection.execute(
            model_versions.update().values({flag: model_versions.c.version == version})
        )
