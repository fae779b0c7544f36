"""Many rows or values in one statement.

SQLAlchemy would spend longer on each value than the database does, so these go around it.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from rejoinder.store.schema import UtcTime


class _Texts(sa.TypeDecorator[Collection[str]]):
    impl = sa.types.NullType
    cache_ok = True

    def process_bind_param(self, value: Collection[str] | None, dialect: sa.Dialect) -> object:
        return json.dumps(list(value or ())) if dialect.name == "sqlite" else list(value or ())


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _spell_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"({column} IN (SELECT value FROM json_each({values})))"
    return f"({column} = ANY(CAST({values} AS text[])))"


def among(column: sa.ColumnElement[str], parameter: str) -> sa.ColumnElement[bool]:
    """IN, with any number of texts in one parameter. So a statement can be built just once."""
    return _Among(column, sa.bindparam(parameter, type_=_Texts()))


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        upsert_rows(connection, table, tuple(rows[0]), (list(row.values()) for row in rows))


def upsert_rows(
    connection: sa.Connection,
    table: sa.Table,
    columns: tuple[str, ...],
    rows: Iterable[list[Any]],
    adding: bool = False,
) -> None:
    """A row that exists takes the new values, or with `adding` has them added to its own."""
    rows, dialect = list(rows), connection.dialect.name
    for place, name in enumerate(columns):
        if dialect == "sqlite" and isinstance(table.c[name].type, UtcTime):
            for row in rows:
                row[place] = row[place] and UtcTime.spell(row[place])
    execute_many(connection, _upsert(table, columns, adding), map(tuple, rows))


def execute_many(connection: sa.Connection, sql: str, rows: Iterable[tuple[Any, ...]]) -> None:
    """`sql` has a ? for each of a row's values."""
    if rows := list(rows):
        mark = "?" if connection.dialect.name == "sqlite" else "%s"
        connection.exec_driver_sql(sql.replace("?", mark), rows)


@cache
def _upsert(table: sa.Table, columns: tuple[str, ...], adding: bool) -> str:
    keys = table.primary_key.columns.keys()
    updates = (
        f'"{name}" = excluded."{name}"' + f' + {table.name}."{name}"' * adding
        for name in columns
        if name not in keys
    )
    names, marks = '", "'.join(columns), ", ".join("?" * len(columns))
    return (
        f'INSERT INTO {table.name} ("{names}") VALUES ({marks}) '
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {', '.join(updates)}"
    )
