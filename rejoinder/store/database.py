"""Connections to SQLite and PostgreSQL, set up to behave alike."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.dialects import postgresql, sqlite

from rejoinder.errors import OutageError, RejoinderError

if TYPE_CHECKING:
    import pandas as pd

_MIGRATIONS = Path(__file__).parent / "migrations"
_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
    sqlite3.SQLITE_TRANSACTION,
}
_DESCRIBING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info"}


class Database:
    def __init__(
        self, db: str | os.PathLike[str], *, read_only: bool, busy_seconds: float = 60
    ) -> None:
        url = _parse_url(os.fspath(db))
        if url.get_backend_name() == "sqlite":
            self.name = url.database or ""
            self._engine = _sqlite_engine(Path(self.name), read_only, busy_seconds)
        else:
            self.name = url.set(query={}).render_as_string(hide_password=True)
            self._engine = _postgresql_engine(url, read_only)

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except (sa.exc.OperationalError, sa.exc.InterfaceError) as error:
            raise OutageError(
                f"The store {self.name} is not available ({cause_of(error)}). "
                "Check that it is up, not full and not held by another writer, then run again."
            ) from None
        except sa.exc.DatabaseError as error:
            raise RejoinderError(
                f"The store {self.name} could not be used ({cause_of(error)}). "
                "Check that --db names a Rejoinder store that you may use."
            ) from None

    def frame(self, query: sa.Select[*tuple[Any, ...]]) -> "pd.DataFrame":
        import pandas as pd  # writers start faster without it

        with self.transaction() as connection:
            rows = connection.execute(query)
            return pd.DataFrame(rows.all(), columns=list(rows.keys()))

    def forget_old_rows(self) -> None:
        """Erased text lingers in SQLite's log, and in PostgreSQL's dead rows."""
        if self._engine.name == "postgresql":
            with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as server:
                server.exec_driver_sql("VACUUM posts")
            return
        with closing(self._engine.raw_connection()) as file:
            is_busy, *_ = file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise OutageError(
                f"The text is erased, but a long query keeps a copy in {self.name}-wal. "
                "Run this again once the query has ended."
            )

    def migrate(self) -> None:
        with self.transaction() as connection:
            lock(connection, ["the schema"])
            self._known_revision(connection)
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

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
        if self.require_any_schema() != ScriptDirectory(_MIGRATIONS).get_current_head():
            raise RejoinderError(
                f"{self.name} is from an earlier release. Run `rejoinder migrate` on it once."
            )

    def close(self) -> None:
        self._engine.dispose()

    def _known_revision(self, connection: sa.Connection) -> str | None:
        revision = MigrationContext.configure(connection).get_current_revision()
        known = {script.revision for script in ScriptDirectory(_MIGRATIONS).walk_revisions()}
        if revision is not None and revision not in known:
            raise RejoinderError(
                f"{self.name} is from a later release (format {revision}). Upgrade Rejoinder."
            )
        return revision


def require_store(db: str) -> None:
    """For commands that change a store, and must not make one at a mistyped path."""
    with closing(Database(db, read_only=True)) as database:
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


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that takes ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        statement = insert(connection, table)
        updates = {
            name: statement.excluded[name] for name in rows[0] if not table.c[name].primary_key
        }
        connection.execute(
            statement.on_conflict_do_update(index_elements=table.primary_key, set_=updates), rows
        )


def cause_of(error: sa.exc.DBAPIError) -> str:
    """The driver's first line. SQLAlchemy's own message would quote comments and statements."""
    return str(error.orig).strip().partition("\n")[0]


def _parse_url(db: str) -> sa.URL:
    remedy = "Give a file path, or a URL such as postgresql://user:password@host/database."
    # Taken for a path, a mistyped URL would be printed in errors, password and all.
    if "://" not in db and re.search(r"^postgres[\w+]*:|password\s*=|:.*@", db, re.IGNORECASE):
        raise RejoinderError(f"--db is neither a path nor a URL. {remedy}")
    try:
        url = sa.make_url(db) if "://" in db else sa.URL.create("sqlite", database=db)
    except (sa.exc.ArgumentError, ValueError):
        raise RejoinderError(f"--db is not a valid URL. {remedy}") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        if (
            "@" in f"{url.host}{url.database}"
        ):  # the rest of a password, which errors would then print
            raise RejoinderError("The password in --db holds an @. Write it as %40.")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise RejoinderError(f"--db names neither a SQLite file nor PostgreSQL. {remedy}")
    return url


def _postgresql_engine(url: sa.URL, read_only: bool) -> sa.Engine:
    options = "-c timezone=UTC" + " -c default_transaction_read_only=on" * read_only
    return sa.create_engine(
        url,
        connect_args={"options": options, "connect_timeout": 10},
        pool_pre_ping=True,
        hide_parameters=True,
    )


def _sqlite_engine(path: Path, read_only: bool, busy_seconds: float) -> sa.Engine:
    path = path.expanduser().absolute()
    if read_only and not path.is_file():
        raise RejoinderError(
            f"There is no store at {path}. Check --db, or make one with `rejoinder replay`."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise RejoinderError(
            f"No store can be made at {path}. Give --db a file in a folder that exists."
        )

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode={'ro' if read_only else 'rwc'}",
            uri=True,
            timeout=busy_seconds,
            isolation_level=None,
            check_same_thread=False,
        )
        if not read_only:
            # secure_delete overwrites deleted text, which would otherwise stay in free pages.
            for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
                connection.execute(f"PRAGMA {pragma}")
        return connection

    def begin(connection: sa.Connection) -> None:
        if read_only:
            # A read-only file still lets ATTACH and VACUUM INTO write to other files.
            connection.connection.driver_connection.set_authorizer(_allow_reading)  # type: ignore[union-attr]
        connection.exec_driver_sql("BEGIN" if read_only else "BEGIN IMMEDIATE")

    engine = sa.create_engine(
        "sqlite://", creator=connect, poolclass=sa.QueuePool, hide_parameters=True
    )
    sa.event.listen(engine, "begin", begin)
    return engine


def _allow_reading(action: int, subject: str | None, *_: str | None) -> int:
    describes = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _DESCRIBING_PRAGMAS
    # Table-valued functions such as json_each ask for this when first used, and write nothing.
    declares = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    return sqlite3.SQLITE_OK if action in _READING or describes or declares else sqlite3.SQLITE_DENY
