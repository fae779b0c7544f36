"""Alembic migrations. Each spells out its tables, so that later code cannot change it."""
