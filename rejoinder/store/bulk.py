"""Many rows or values in one statement.

SQLAlchemy would spend longer on each value than the database does, so these go around it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from rejoinder.store.schema import UtcTime

# What a stored row does with new values for its key.
OnConflict = Literal["replace", "add", "ignore"]

Columns = tuple[str, ...]
Rows = Iterable[list[Any]]


class _Texts(sa.TypeDecorator[Collection[str]]):
    impl = sa.types.NullType
    cache_ok = True

    def process_bind_param(self, value: Collection[str] | None, _: sa.Dialect) -> str:
        return _json(list(value or ()))


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _spell_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"({column} IN (SELECT value FROM json_each({values})))"
    return f"({column} = ANY(ARRAY(SELECT json_array_elements_text({values}))))"


def among(column: sa.ColumnElement[str], parameter: str) -> sa.ColumnElement[bool]:
    """IN, with any number of texts in one parameter. So a statement can be built just once."""
    return _Among(column, sa.bindparam(parameter, type_=_Texts()))


def insert_rows(connection: sa.Connection, table: sa.Table, columns: Columns, rows: Rows) -> None:
    """Add rows whose keys are known to be new, which is the quickest way to write."""
    if not (rows := list(rows)):
        return
    if connection.dialect.name == "sqlite":
        _execute(connection, _insert(connection.dialect, table, columns), table, columns, rows)
        return
    import psycopg

    statement = f"COPY {table.name} ({_quoted(columns)}) FROM STDIN (FORMAT binary)"
    try:
        with connection.connection.cursor() as cursor, cursor.copy(statement) as copy:  # type: ignore[attr-defined]
            copy.set_types(_types(connection.dialect, table, columns))
            for row in _plain_rows(rows):
                copy.write_row(row)
    except psycopg.Error as error:
        raise sa.exc.DBAPIError.instance(statement, None, error, psycopg.Error) from None


def upsert(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[Mapping[str, Any]],
    on_conflict: Literal["replace", "ignore"] = "replace",
) -> None:
    """Write rows that all have the same columns, as if one after another."""
    keys = table.primary_key.columns.keys()
    distinct: dict[object, list[Any]] = {}
    for row in rows:
        key = tuple(row[name] for name in keys)
        if on_conflict == "replace" or key not in distinct:
            distinct[key] = list(row.values())
    if rows:
        upsert_rows(connection, table, tuple(rows[0]), distinct.values(), on_conflict)


def upsert_rows(
    connection: sa.Connection,
    table: sa.Table,
    columns: Columns,
    rows: Rows,
    on_conflict: OnConflict = "replace",
) -> None:
    """Write rows whose keys may be stored already. No two of them may share a key."""
    statement = _upsert(connection.dialect, table, columns, on_conflict)
    _execute(connection, statement, table, columns, rows)


def update_rows(connection: sa.Connection, table: sa.Table, columns: Columns, rows: Rows) -> None:
    """Give stored rows these values. The last column is the key that finds each."""
    _execute(connection, _update(connection.dialect, table, columns), table, columns, rows)


def _execute(
    connection: sa.Connection, statement: str, table: sa.Table, columns: Columns, rows: Rows
) -> None:
    if not (rows := list(rows)):
        return
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(statement, tuple(map(_json, zip(*rows, strict=True))))
        return
    for place, name in enumerate(columns):
        if isinstance(table.c[name].type, UtcTime):
            for row in rows:
                row[place] = row[place] and UtcTime.spell(row[place])
    connection.exec_driver_sql(statement, list(map(tuple, _plain_rows(rows))))


def _insert(dialect: sa.Dialect, table: sa.Table, columns: Columns) -> str:
    marks = ", ".join("?" * len(columns))
    rows = f"VALUES ({marks})" if dialect.name == "sqlite" else _select(dialect, table, columns)
    return f"INSERT INTO {table.name} ({_quoted(columns)}) {rows}"


def _upsert(dialect: sa.Dialect, table: sa.Table, columns: Columns, on_conflict: OnConflict) -> str:
    keys = table.primary_key.columns.keys()
    updates = ", ".join(
        f'"{name}" = excluded."{name}"' + f' + {table.name}."{name}"' * (on_conflict == "add")
        for name in columns
        if name not in keys
    )
    action = "NOTHING" if on_conflict == "ignore" else f"UPDATE SET {updates}"
    return f"{_insert(dialect, table, columns)} ON CONFLICT ({_quoted(keys)}) DO {action}"


def _update(dialect: sa.Dialect, table: sa.Table, columns: Columns) -> str:
    *changed, key = columns
    if dialect.name == "sqlite":
        values = ", ".join(f'"{name}" = ?' for name in changed)
        return f"UPDATE {table.name} SET {values} WHERE {key} = ?"
    values = ", ".join(f'"{name}" = new."{name}"' for name in changed)
    return (
        f"UPDATE {table.name} SET {values} FROM ({_select(dialect, table, columns)}) AS new "
        f"WHERE {table.name}.{key} = new.{key}"
    )


def _select(dialect: sa.Dialect, table: sa.Table, columns: Columns) -> str:
    """PostgreSQL gets a JSON array for each column, and makes the rows of them."""
    types = _types(dialect, table, columns)
    typed = (f'CAST("{name}" AS {type_})' for name, type_ in zip(columns, types, strict=True))
    arrays = ", ".join(["json_array_elements_text(%s)"] * len(columns))
    return f"SELECT {', '.join(typed)} FROM ROWS FROM ({arrays}) AS given ({_quoted(columns)})"


def _types(dialect: sa.Dialect, table: sa.Table, columns: Columns) -> list[str]:
    return [table.c[name].type.compile(dialect).lower() for name in columns]


def _quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def _json(values: Sequence[object]) -> str:
    return msgspec.json.encode(values, enc_hook=_plain).decode()


def _plain_rows(rows: list[list[Any]]) -> Rows:
    plain: Rows = msgspec.to_builtins(rows, builtin_types=[datetime], enc_hook=_plain)
    return plain


def _plain(value: Any) -> object:
    """Give the built-in form of a value from pandas or NumPy, which SQLite would store as bytes."""
    if isinstance(value, datetime):
        return datetime.combine(value.date(), value.timetz())
    return str(value) if isinstance(value, str) else value.item()
