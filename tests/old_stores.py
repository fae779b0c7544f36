"""Stores as earlier releases made them."""

from contextlib import closing, contextmanager

from alembic import command

from rejoinder.store.database import Database
from rejoinder.store.engines import Access


@contextmanager
def store_in_format(revision, db, monkeypatch):
    """Makes an empty store of that format, and gives a transaction in which to fill it."""
    upgrade = command.upgrade
    with closing(Database(db, Access())) as database:
        with monkeypatch.context() as older_release:
            older_release.setattr(command, "upgrade", lambda config, _: upgrade(config, revision))
            database.migrate()
        with database.transaction() as connection:
            yield connection
