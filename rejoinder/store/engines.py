"""Connections to SQLite and PostgreSQL, set up to behave alike."""

import os
import re
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import sqlalchemy as sa

from rejoinder.errors import RejoinderError

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
    sqlite3.SQLITE_TRANSACTION,
}
_DESCRIBING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info"}
_WRITING_PRAGMAS = (
    "journal_mode=WAL",
    "foreign_keys=ON",
    "secure_delete=ON",  # deleted text would otherwise stay in free pages
    # Every batch touches the same pages of the indexes, so they are copied back seldom.
    "wal_autocheckpoint=8000",
)
_STEPS_BETWEEN_LOOKS_AT_THE_CLOCK = 100_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    read_only: bool = False
    # Off, a power cut can undo SQLite's last transactions, though never part of one.
    syncs_each_commit: bool = True
    busy_seconds: float = 60  # how long to wait for SQLite's other writer
    query_seconds: float | None = None


def parse_url(db: str) -> sa.URL:
    remedy = "Give a file path, or a URL such as postgresql://user:password@host/database."
    # Taken for a path, a mistyped URL would be printed in errors, password and all.
    if "://" not in db and re.search(r"^postgres[\w+]*:|password\s*=|:.*@", db, re.IGNORECASE):
        raise RejoinderError(f"--db is neither a path nor a URL. {remedy}")
    try:
        url = sa.make_url(db) if "://" in db else sa.URL.create("sqlite", database=db)
    except (sa.exc.ArgumentError, ValueError):
        raise RejoinderError(f"--db is not a valid URL. {remedy}") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        # The rest of a password, which errors would then print.
        if "@" in f"{url.host}{url.database}":
            raise RejoinderError("The password in --db holds an @. Write it as %40.")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise RejoinderError(f"--db names neither a SQLite file nor PostgreSQL. {remedy}")
    return url


def postgresql_engine(url: sa.URL, access: Access) -> sa.Engine:
    settings = {
        "timezone": "UTC",
        "default_transaction_read_only": access.read_only,
        "statement_timeout": round(1000 * (access.query_seconds or 0)),
        # The default is for spinning disks, and would scan every result to join a day's.
        "random_page_cost": 1.1,
    }
    options = " ".join(f"-c {name}={value}" for name, value in settings.items() if value)
    return sa.create_engine(
        url,
        connect_args={"options": options, "connect_timeout": 10},
        pool_pre_ping=True,
        hide_parameters=True,
    )


def sqlite_engine(path: Path, access: Access) -> sa.Engine:
    path, read_only = path.expanduser().absolute(), access.read_only
    if read_only and not path.is_file():
        raise RejoinderError(
            f"There is no store at {path}. Check --db, or make one with `rejoinder replay`."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise RejoinderError(
            f"No store can be made at {path}. Give --db a file in a folder that exists."
        )

    if not read_only and not path.exists():
        path.touch(0o600)  # SQLite gives its log the same permissions
    is_archived = read_only and not os.access(path.resolve().parent, os.W_OK)

    def connect() -> sqlite3.Connection:
        options = f"mode={'ro' if read_only else 'rwc'}"
        # There SQLite cannot make the log's shared index. Where it is absent, so is any writer.
        if is_alone := is_archived and not _beside(path, "shm").exists():
            options += "&vfs=unix-none" if _beside(path, "wal").exists() else "&immutable=1"
        connection = sqlite3.connect(
            f"{path.as_uri()}?{options}",
            uri=True,
            timeout=access.busy_seconds,
            isolation_level=None,
            check_same_thread=False,
        )
        if is_alone:
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")  # the index stays in memory
        connection.execute("PRAGMA cache_size=-32000")  # 32 MB, for the indexes' busy pages
        if not read_only:
            for pragma in _WRITING_PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            if not access.syncs_each_commit:
                connection.execute("PRAGMA synchronous=NORMAL")
        return connection

    def begin(connection: sa.Connection) -> None:
        file = cast(sqlite3.Connection, connection.connection.driver_connection)
        if read_only:
            # A read-only file still lets ATTACH and VACUUM INTO write to other files.
            file.set_authorizer(_allow_reading)
        if access.query_seconds:
            end = time.monotonic() + access.query_seconds
            file.set_progress_handler(
                lambda: time.monotonic() > end, _STEPS_BETWEEN_LOOKS_AT_THE_CLOCK
            )
        only_reads = read_only or connection.get_execution_options().get("only_reads")
        connection.exec_driver_sql("BEGIN" if only_reads else "BEGIN IMMEDIATE")

    # A writer may come later, so then each transaction looks again.
    pool = sa.NullPool if is_archived else sa.QueuePool
    engine = sa.create_engine("sqlite://", creator=connect, poolclass=pool, hide_parameters=True)
    sa.event.listen(engine, "begin", begin)
    return engine


def memory_engine() -> sa.Engine:
    """A SQLite store that touches no file, and ends with its one connection."""
    memory = sqlite3.connect(":memory:", check_same_thread=False)
    memory.execute("PRAGMA temp_store=MEMORY")
    return sa.create_engine(
        "sqlite://", creator=lambda: memory, poolclass=sa.StaticPool, hide_parameters=True
    )


def close_to_others(path: Path) -> None:
    """Takes away the access to a SQLite store that everyone was given by default."""
    for file in (path := path.expanduser().resolve(), _beside(path, "wal"), _beside(path, "shm")):
        with suppress(FileNotFoundError, PermissionError):
            mode = file.stat().st_mode & 0o777
            file.chmod(0o600 if mode == 0o644 else mode & 0o770)


def _beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}-{suffix}")


def _allow_reading(action: int, subject: str | None, *_: str | None) -> int:
    describes = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _DESCRIBING_PRAGMAS
    # Table-valued functions such as json_each ask for this when first used, and write nothing.
    declares = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    return sqlite3.SQLITE_OK if action in _READING or describes or declares else sqlite3.SQLITE_DENY
