"""Rejoinder shows whether people in a discussion answer each other or talk past each other."""

from os import PathLike
from typing import TYPE_CHECKING

from rejoinder.errors import RejoinderError

if TYPE_CHECKING:
    from rejoinder.store.reader import Reader

__all__ = ["RejoinderError", "open"]


def open(db: str | PathLike[str]) -> "Reader":
    """A read-only handle on a store, given as a file path or a SQLAlchemy URL."""
    from rejoinder.store.reader import Reader  # pandas is too slow to import for `--help`

    return Reader(db)
