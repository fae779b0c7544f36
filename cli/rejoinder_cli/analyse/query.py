import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import msgspec
from typer import Argument, Option

from rejoinder.errors import RejoinderError
from rejoinder.spreadsheets import write_csv
from rejoinder_cli.options import Db
from rejoinder_cli.terminal import print_table

Rows = Iterable[Sequence[object]]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def query(
    sql: Annotated[str, Argument(help="One SELECT statement.")],
    db: Db = None,
    output: Annotated[
        Format, Option("--format", case_sensitive=False, help="How to print the rows.")
    ] = Format.TABLE,
) -> None:
    """Run a read-only SQL query on the store."""
    import rejoinder
    from rejoinder.settings import load_settings

    write = {Format.TABLE: print_table, Format.CSV: _write_csv, Format.JSON: _write_json}[output]
    with rejoinder.open(load_settings(db=db).db) as reader, reader.stream(sql) as (columns, rows):
        write(columns, ([_plain(cell) for cell in row] for row in rows))


def _plain(cell: object) -> object:
    """PostgreSQL's times, spelled as SQLite's are."""
    return cell.replace(tzinfo=None).isoformat(" ") if isinstance(cell, datetime) else cell


def _write_csv(columns: Sequence[str], rows: Rows) -> None:
    write_csv(sys.stdout, columns, rows)


def _write_json(columns: Sequence[str], rows: Rows) -> None:
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise RejoinderError(f"Two columns are called {repeated[0]}. Rename one with AS.")
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    out = sys.stdout.buffer
    out.write(b"[")
    for number, row in enumerate(rows):
        out.write(
            (b",\n" if number else b"\n") + encoder.encode(dict(zip(columns, row, strict=True)))
        )
    out.write(b"\n]\n")
