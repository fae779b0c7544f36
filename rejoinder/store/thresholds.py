"""The risk that opens an alert. Each model has its own, since each has its own scale."""

import sqlalchemy as sa

from rejoinder.store.bulk import upsert
from rejoinder.store.schema import thresholds
from rejoinder.store.versions import Versions, of_version


class Thresholds:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def in_use(self, version: str | None = None) -> float | None:
        """Gives the chosen threshold, or else the model's own. None without a forecaster."""
        own = Versions(self._connection).card(version).alert_threshold
        chosen = sa.select(thresholds.c.chosen).where(of_version(thresholds, version))
        return own and (self._connection.scalar(chosen) or own)

    def choose(self, version: str, threshold: float | None) -> None:
        """Sets the threshold for every process that tags this store. None is the model's own."""
        upsert(self._connection, thresholds, [{"model_version": version, "chosen": threshold}])

    def configure(self, version: str, setting: float | None) -> None:
        """Takes a process's setting when it is new, so that a restart undoes no later choice."""
        taken = sa.select(thresholds.c.configured).where(of_version(thresholds, version))
        if setting not in (None, self._connection.scalar(taken)):
            row = {"model_version": version, "chosen": setting, "configured": setting}
            upsert(self._connection, thresholds, [row])
