"""Tells the databases' errors apart by their codes, since their wording varies with the locale."""

import sqlite3
from enum import Enum, auto

import sqlalchemy as sa


class Fault(Enum):
    LOCKED = auto()
    CANCELED = auto()
    DISK = auto()
    NOT_WRITABLE = auto()
    OTHER = auto()


_BY_SQLITE_CODE = {
    sqlite3.SQLITE_BUSY: Fault.LOCKED,
    sqlite3.SQLITE_LOCKED: Fault.LOCKED,
    sqlite3.SQLITE_INTERRUPT: Fault.CANCELED,
    sqlite3.SQLITE_FULL: Fault.DISK,
    sqlite3.SQLITE_IOERR: Fault.DISK,
    sqlite3.SQLITE_READONLY: Fault.NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: Fault.NOT_WRITABLE,
}
_BY_SQLSTATE = {"55P03": Fault.LOCKED, "57014": Fault.CANCELED, "53100": Fault.DISK}


def fault_of(error: sa.exc.DBAPIError) -> Fault:
    if code := getattr(error.orig, "sqlite_errorcode", None):
        return _BY_SQLITE_CODE.get(code & 0xFF, Fault.OTHER)  # the higher bits only refine it
    return _BY_SQLSTATE.get(getattr(error.orig, "sqlstate", ""), Fault.OTHER)


def cause_of(error: sa.exc.DBAPIError) -> str:
    """Give the driver's first line. SQLAlchemy's own message quotes comments and statements."""
    return str(error.orig).strip().partition("\n")[0]
