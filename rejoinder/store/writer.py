"""The store, opened for writing."""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Self

import sqlalchemy as sa

from rejoinder.domain.post import Post, Rejection
from rejoinder.errors import OtherSecretError
from rejoinder.store.alerts import Alerts
from rejoinder.store.bulk import upsert
from rejoinder.store.checkpoints import Checkpoints
from rejoinder.store.communities import Communities
from rejoinder.store.database import Database, lock
from rejoinder.store.engines import Access
from rejoinder.store.erasure import Erasure
from rejoinder.store.health import Health
from rejoinder.store.leases import Leases
from rejoinder.store.lookups import Lookups
from rejoinder.store.old_models import drop_model
from rejoinder.store.outbox import Outbox
from rejoinder.store.posts import Posts
from rejoinder.store.queue import Queue
from rejoinder.store.results import Results
from rejoinder.store.roles import grant
from rejoinder.store.schema import pseudonym_secret, rejected
from rejoinder.store.thresholds import Thresholds
from rejoinder.store.unqualified import with_stored_ids
from rejoinder.store.versions import Versions
from rejoinder.store.wiping import Wipe, wipe

# A writer finds a few rows at a time, by their keys. PostgreSQL's statistics lag far behind a
# growing store, and it would keep plans that scan the tables because they were once small.
_PLAN_BY_INDEX = ", ".join(
    f"set_config('{name}', 'off', true)"
    for name in ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit")
)
# How many transactions that wrote have ended, on the whole server.
_WRITES_ENDED = """CAST(CAST(pg_snapshot_xmax(pg_current_snapshot()) AS text) AS bigint)
    - (SELECT count(*) FROM pg_snapshot_xip(pg_current_snapshot()))"""


class Transaction:
    """Everything done through one of these is committed together, or not at all."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        if connection.dialect.name == "postgresql":
            begun = connection.exec_driver_sql(f"SELECT {_WRITES_ENDED}, {_PLAN_BY_INDEX}")
            self._writes_before = begun.scalar_one()
        self.has_erased = False  # set it, and no copy of the text stays in SQLite's log
        self.posts = Posts(connection)
        self.queue = Queue(connection)
        self.leases = Leases(connection)
        self.communities = Communities(connection)
        self.versions = Versions(connection)
        self.checkpoints = Checkpoints(connection)
        self.lookups = Lookups(connection)
        self.health = Health(connection)
        self.alerts = Alerts(connection)
        self.outbox = Outbox(connection)
        self.thresholds = Thresholds(connection)

    def lock_threads(self, threads: Collection[str]) -> None:
        lock(self._connection, list(threads))

    def with_stored_ids(self, copies: Sequence[Post]) -> Sequence[Post]:
        return with_stored_ids(self._connection, copies)

    def write_mark(self) -> object:
        """Give a value that a later transaction gets too only if no other has written between."""
        file = self._connection.connection.driver_connection
        if isinstance(file, sqlite3.Connection):
            return file, file.total_changes, file.execute("PRAGMA data_version").fetchone()
        ended, has_written = self._connection.exec_driver_sql(
            f"SELECT {_WRITES_ENDED}, pg_current_xact_id_if_assigned() IS NOT NULL"
        ).one()
        # A write that ended during this transaction may have come after one of its reads.
        return ended + has_written if ended == self._writes_before else object()

    def results(self, version: str) -> Results:
        return Results(self._connection, version)

    def reject(self, rejections: Iterable[Rejection]) -> None:
        upsert(self._connection, rejected, [asdict(rejection) for rejection in rejections])


class Store:
    def __init__(self, db: str | os.PathLike[str] | None) -> None:
        """Open a store, making or upgrading its tables as needed. None makes one in memory."""
        # Its place in the source is committed with the work, so what a power cut undoes is redone.
        self._database = Database(db, Access(syncs_each_commit=False))
        if db is not None:
            self._database.migrate()
        self._log_holds_erased_text = True  # an earlier process may have been killed

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self._database.transaction() as connection:
            yield (transaction := Transaction(connection))
        if transaction.has_erased or self._log_holds_erased_text:
            self._log_holds_erased_text = not self._database.empty_log()

    def position_in(self, source: str) -> int:
        with self.transaction() as transaction:
            return transaction.checkpoints.positions([source])[source]

    def erasure(self) -> Erasure:
        return Erasure(self._database)

    def wipe(self, at_any_cost: bool) -> Wipe:
        return wipe(self._database, at_any_cost)

    def drop_model(self, version: str) -> Iterator[int]:
        return drop_model(self._database, version)

    def allow(self, role: str, password: str) -> None:
        with self._database.transaction() as connection:
            grant(connection, role, password)

    def require_secret(self, fingerprint: str) -> None:
        """Two secrets in one store would split each author in two."""
        with self._database.transaction() as connection:
            lock(connection, ["the secret"])
            known = connection.scalar(sa.select(pseudonym_secret.c.fingerprint))
            if known is None:
                connection.execute(pseudonym_secret.insert().values(fingerprint=fingerprint))
            elif known != fingerprint:
                raise OtherSecretError(
                    f"The authors in {self._database.name} were pseudonymised with another secret. "
                    "Set REJOINDER_SECRET to that one, or give a new --db."
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()
