"""Runs migrations inside the caller's transaction, so that one cut short leaves no trace."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
