"""A store's transactions, its format, and its faults in plain words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from rejoinder.errors import OutageError, RejoinderError
from rejoinder.store.engines import (
    Access,
    close_to_others,
    memory_engine,
    parse_url,
    postgresql_engine,
    sqlite_engine,
)
from rejoinder.store.faults import Fault, cause_of, fault_of
from rejoinder.store.roles import renew_grants
from rejoinder.store.schema import metadata

if TYPE_CHECKING:
    import pandas as pd

_MIGRATIONS = Path(__file__).parent / "migrations"
# By the files' names, since Alembic takes longer to import than most commands take to run.
_FORMATS = sorted(path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
_FIRST_PRIVATE_FORMAT = "0006"
_FORMAT = sa.table("alembic_version", sa.column("version_num", sa.Text))

_REMEDIES = {
    Fault.LOCKED: "Another process is holding it. Let that end, then run again.",
    Fault.DISK: "Check that its disk has room, then run again: what was done is kept.",
    Fault.NOT_WRITABLE: "Check that you may write to it and to its folder.",
}


class Database:
    def __init__(self, db: str | os.PathLike[str] | None, access: Access) -> None:
        self._access = access
        if db is None:
            self.name, self._engine = "in memory", memory_engine()
            metadata.create_all(self._engine)  # no user queries it, so it needs no views
        elif (url := parse_url(os.fspath(db))).get_backend_name() == "sqlite":
            self.name = url.database or ""
            self._engine = sqlite_engine(Path(self.name), access)
        else:
            self.name = url.set(query={}).render_as_string(hide_password=True)
            self._engine = postgresql_engine(url, access)

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self._faults_in_words(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction for a writer's long queries, which keeps no other writer waiting."""
        with self._faults_in_words(), self._engine.connect() as connection:
            yield connection.execution_options(only_reads=True)

    @contextmanager
    def outside_transactions(self) -> Iterator[sa.Connection]:
        """A PostgreSQL connection for maintenance. Its settings end with it."""
        with self._faults_in_words(), self._engine.connect() as server:
            try:
                yield server.execution_options(isolation_level="AUTOCOMMIT")
            finally:
                server.invalidate()

    def frame(self, query: sa.Select[*tuple[Any, ...]]) -> "pd.DataFrame":
        import pandas as pd  # writers start faster without it

        with self.transaction() as connection:
            rows = connection.execute(query)
            return pd.DataFrame(rows.all(), columns=list(rows.keys()))

    def empty_log(self) -> bool:
        """Empties SQLite's log, where erased text lingers. False if a query keeps it there."""
        if self._engine.name != "sqlite":
            return True
        with closing(self._engine.raw_connection()) as file:
            file.execute("PRAGMA busy_timeout = 0")  # it would hold the write lock while it waited
            try:
                return not file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            except sqlite3.OperationalError:
                return False  # the next transaction will name the fault
            finally:
                file.execute(f"PRAGMA busy_timeout = {self._access.busy_seconds * 1000:.0f}")

    def migrate(self) -> None:
        with self.transaction() as connection:
            lock(connection, ["the schema"])
            if (before := self._known_revision(connection)) == _FORMATS[-1]:
                return
            from alembic import command
            from alembic.config import Config

            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
            if before:
                renew_grants(connection)
        if before and before < _FIRST_PRIVATE_FORMAT and self._engine.name == "sqlite":
            close_to_others(Path(self.name))

    def require_any_schema(self) -> str:
        with self.transaction() as connection:
            revision = self._known_revision(connection)
        if revision is None:
            raise RejoinderError(
                f"{self.name} holds no Rejoinder store. "
                "Check --db, or fill it with `rejoinder replay`."
            )
        return revision

    def require_current_schema(self) -> None:
        if self.require_any_schema() != _FORMATS[-1]:
            raise RejoinderError(
                f"{self.name} is from an earlier release. Run `rejoinder migrate` on it once."
            )

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _faults_in_words(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.OperationalError, sa.exc.InterfaceError) as error:
            fault, limit = fault_of(error), self._access.query_seconds
            if limit and fault == Fault.CANCELED:
                raise RejoinderError(
                    f"The store took over {limit:g} seconds to answer. Ask for a shorter period."
                ) from None
            remedy = _REMEDIES.get(fault, "Check that it is up, then run again.")
            raise OutageError(
                f"The store {self.name} is not available ({cause_of(error)}). {remedy}"
            ) from None
        except sa.exc.DatabaseError as error:
            raise RejoinderError(
                f"The store {self.name} could not be used ({cause_of(error)}). "
                "Check that --db names a Rejoinder store that you may use."
            ) from None

    def _known_revision(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table(_FORMAT.name):
            return None
        revision: str | None = connection.scalar(_FORMAT.select())
        if revision is not None and revision not in _FORMATS:
            raise RejoinderError(
                f"{self.name} is from a later release (format {revision}). Upgrade Rejoinder."
            )
        return revision


def require_store(db: str) -> None:
    """For commands that change a store, and must not make one at a mistyped path."""
    with closing(Database(db, Access(read_only=True))) as database:
        database.require_any_schema()


def lock(connection: sa.Connection, keys: list[str], shared: bool = False) -> None:
    """Held until the transaction ends. A SQLite writer already holds the whole file."""
    if connection.dialect.name == "postgresql":
        connection.execute(
            sa.text(
                # One order for everyone rules out deadlock.
                f"SELECT pg_advisory_xact_lock{'_shared' * shared}(id) "
                "FROM (SELECT hashtextextended(key, 0) AS id "
                "FROM unnest(CAST(:keys AS text[])) AS key ORDER BY id) AS ids"
            ),
            {"keys": keys},
        )
