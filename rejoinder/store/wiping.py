"""Clears a store's files of the text that was erased from its rows, holding up nobody for long."""

import time
from collections.abc import Callable
from enum import Enum, auto

import sqlalchemy as sa

from rejoinder.store.database import Database
from rejoinder.store.faults import Fault, fault_of
from rejoinder.store.schema import unwiped

_PATIENCE_SECONDS = 10  # for other queries to end
_PAUSE_SECONDS = 0.5
# PostgreSQL can only wipe a table by writing it anew, and everyone waits for that.
_LARGEST_QUICK_TABLE = 200 * 2**20
_LONGEST_QUICK_REWRITE = "5s"
_LONGEST_WAIT_IN_LINE = "200ms"  # for the lock, since others queue behind the one that waits

# While a snapshot from before the erasure is open, a rewrite would copy the old rows too.
_HAS_OLDER_SNAPSHOT = sa.text("""
    SELECT EXISTS (
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND age(backend_xmin) > age(CAST(:mark AS xid))
          AND backend_type IS DISTINCT FROM 'autovacuum worker')""")
# A rewrite records the oldest snapshot that it made allowance for.
_IS_REWRITTEN = sa.text("""
    SELECT age(relfrozenxid) <= age(CAST(:mark AS xid))
    FROM pg_class WHERE oid = CAST('posts' AS regclass)""")


class Wipe(Enum):
    NOT_NEEDED = auto()
    DONE = auto()
    HELD = auto()  # by another's query or transaction
    KEPT = auto()  # by the server, though it was asked to write the table anew
    TOO_SLOW = auto()  # to do without holding the others up


def wipe(database: Database, at_any_cost: bool) -> Wipe:
    """Wipes what purges have left. `at_any_cost`, it does so however long the table is locked."""
    with database.reading() as connection:
        waiting = list(connection.scalars(sa.select(unwiped.c.id)))
        is_sqlite = connection.dialect.name == "sqlite"
    if not (waiting or at_any_cost):
        return Wipe.NOT_NEEDED
    if is_sqlite:
        outcome = _patiently(lambda: Wipe.DONE if database.empty_log() else Wipe.HELD)
    else:
        with database.outside_transactions() as server:
            outcome = _wipe_postgresql(server, at_any_cost)
    if outcome == Wipe.DONE and waiting:
        with database.transaction() as connection:
            done = unwiped.delete().where(unwiped.c.id == sa.bindparam("done"))
            connection.execute(done, [{"done": each} for each in waiting])
    return outcome


def _wipe_postgresql(server: sa.Connection, at_any_cost: bool) -> Wipe:
    outcome = Wipe.TOO_SLOW
    size = server.execute(sa.text("SELECT pg_total_relation_size('posts')")).scalar_one()
    if at_any_cost or size <= _LARGEST_QUICK_TABLE:
        mark = server.scalar(sa.text("SELECT CAST(xid(pg_current_xact_id()) AS text)"))
        server.exec_driver_sql(f"SET lock_timeout = '{_LONGEST_WAIT_IN_LINE}'")
        if not at_any_cost:
            server.exec_driver_sql(f"SET statement_timeout = '{_LONGEST_QUICK_REWRITE}'")
        outcome = _patiently(lambda: _rewrite(server, mark))
    if outcome == Wipe.TOO_SLOW:
        # This blocks nobody, and lets new rows overwrite the old ones.
        server.exec_driver_sql("SET statement_timeout = 0")
        server.exec_driver_sql("VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false) posts")
    return outcome


def _rewrite(server: sa.Connection, mark: str) -> Wipe:
    if server.scalar(_HAS_OLDER_SNAPSHOT, {"mark": mark}):
        return Wipe.HELD
    try:
        server.exec_driver_sql("VACUUM (FULL, ANALYZE) posts")
    except sa.exc.OperationalError as error:
        stopped = {Fault.LOCKED: Wipe.HELD, Fault.CANCELED: Wipe.TOO_SLOW}
        if outcome := stopped.get(fault_of(error)):
            return outcome
        raise
    return Wipe.DONE if server.scalar(_IS_REWRITTEN, {"mark": mark}) else Wipe.KEPT


def _patiently(attempt: Callable[[], Wipe]) -> Wipe:
    end = time.monotonic() + _PATIENCE_SECONDS
    while (outcome := attempt()) == Wipe.HELD and time.monotonic() < end:
        time.sleep(_PAUSE_SECONDS)
    return outcome
