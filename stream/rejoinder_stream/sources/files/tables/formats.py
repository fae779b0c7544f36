"""The rows of a CSV file, a Parquet file or a workbook's sheet, with every cell as text."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from rejoinder.saved_csv import LINES_TO_HEADER, read_csv
from rejoinder.spreadsheets import unguarded
from rejoinder_stream.sources.files.dumps import RecordFile, bounded_lines, reporting_damage
from rejoinder_stream.sources.files.tables.columns import Columns, GivenColumns, NoTableError
from rejoinder_stream.sources.files.tables.rows import Row

if TYPE_CHECKING:
    from openpyxl import Workbook

Format = Callable[[RecordFile, GivenColumns], Iterator[Row]]

_NO_HEADER = "it is neither JSON nor a table with a header, in UTF-8 or Windows-1252"
_ROWS_A_READ = 1000
_ROLES_IN_A_HEADER = 3
_OTHER_TIMES = re.compile(
    r"join|regist|since|birth|last|edit|updat|modif|scrap|crawl|retriev|fetch|collect|export", re.I
)


def csv_rows(file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the rows below the header, each at the line where it starts."""
    with file.text("latin-1") as (text, progress):  # which splits lines, and changes no byte
        lines = (line.encode("latin-1") for line in bounded_lines(text))
        header, records = read_csv(lines, partial(_fit, given))
        if len(header) < 2 or "\0" in "".join(header):
            raise NoTableError(_NO_HEADER)
        columns = Columns(header, given)
        for position, values, fault in records:
            if fault:
                yield Row.faulty(fault, position, progress())
            else:
                cells = columns.cells(list(map(unguarded, values)) if columns.is_export else values)
                yield Row(columns, cells, position, progress())


def _fit(given: GivenColumns, names: list[str]) -> int:
    """Scores how much a row is like a header. A poor one still lets a refusal list the columns."""
    width = min(sum(map(bool, names)), _ROLES_IN_A_HEADER)
    roles = min(Columns(names, given).role_count, _ROLES_IN_A_HEADER)
    return width + 2 * roles * (roles > 1)


def parquet_rows(file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the rows, numbered from 1."""
    from pyarrow import ArrowException, parquet  # a dump is read sooner without it

    with (
        reporting_damage(ArrowException, ValueError, OverflowError),
        file.path.open("rb") as stream,
        parquet.ParquetFile(stream) as table,
    ):
        columns, batches = (
            Columns(table.schema_arrow.names, given),
            table.iter_batches(_ROWS_A_READ),
        )
        parts = (zip(*(each.to_pylist() for each in b.columns), strict=True) for b in batches)
        for position, values in enumerate(chain.from_iterable(parts), start=1):
            cells = columns.cells(list(map(as_text, values)))
            yield Row(columns, cells, position, position / table.metadata.num_rows)


def sheet_names(file: RecordFile) -> list[str]:
    with _workbook(file) as workbook:
        if not workbook.worksheets:
            raise NoTableError("it has no sheet")
        return [sheet.title for sheet in workbook.worksheets]


def sheet_rows(sheet: str, file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the rows below the header, each with its number in the sheet."""
    from openpyxl.utils.escape import unescape

    with _workbook(file) as workbook:
        cells = workbook[sheet]
        height = cells.max_row or 1
        cells.reset_dimensions()  # some programs misstate them
        rows = ([unescape(as_text(value)) for value in row] for row in cells.values)
        top = list(islice(rows, LINES_TO_HEADER))
        if not any(map(any, top)):
            raise NoTableError("it is empty")
        header = max(top, key=partial(_fit, given))
        columns, start = Columns(header, given), top.index(header) + 1
        if "time" not in columns:
            sample = list(islice(cells.values, start, start + _ROWS_A_READ))
            columns = Columns(header, {**_time_by_cells(columns, sample), **given})
        for position, row in enumerate(chain(top[start:], rows), start=start + 1):
            if any(row):
                values = row + [""] * (len(header) - len(row))
                yield Row(columns, columns.cells(values), position, min(position / height, 1))


def _time_by_cells(columns: Columns, rows: Sequence[Sequence[object]]) -> GivenColumns:
    """Names the time, where just one unused column has dates that could be the posts' own."""
    found = []
    for place, name in enumerate(columns.names):
        dates = [cell for row in rows for cell in row[place : place + 1] if type(cell) is datetime]
        is_free = name and place not in columns.places_read and not _OTHER_TIMES.search(name)
        # A date that most rows repeat is the writer's or the export's.
        if is_free and 2 * len(set(dates)) > sum(map(any, rows)):
            found.append(name)
    return {"time": found[0]} if len(found) == 1 else {}


@contextmanager
def _workbook(file: RecordFile) -> Iterator["Workbook"]:
    from openpyxl import load_workbook

    # openpyxl has no error of its own for a damaged file.
    damage = reporting_damage(LookupError, RuntimeError, SyntaxError, TypeError, ValueError)
    with damage, file.path.open("rb") as stream:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
            workbook = load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            yield workbook


def as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or value != value else str(value)  # NaN is unequal to itself
