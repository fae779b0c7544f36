"""The rows of a CSV file, a Parquet file or a workbook's sheet, with every cell as text."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from rejoinder.saved_csv import LINES_TO_HEADER, read_csv
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.dumps import DAMAGE, RecordFile, bounded_lines, cause_of_damage
from rejoinder_stream.sources.files.tables.columns import Cells, Columns, GivenColumns, NoTableError

if TYPE_CHECKING:
    from openpyxl import Workbook

_NO_HEADER = "it is neither JSON nor a table with a header, in UTF-8 or Windows-1252"
_ROWS_A_READ = 1000
_ROLES_IN_A_HEADER = 3
_NO_COLUMNS = Columns((), {})


class Row(NamedTuple):
    position: int
    progress: float
    columns: Columns
    cells: Cells
    fault: str | None = None

    @classmethod
    def faulty(cls, position: int, progress: float, cause: object) -> "Row":
        return cls(position, progress, _NO_COLUMNS, {}, str(cause))


Format = Callable[[RecordFile, GivenColumns], Iterator[Row]]


def csv_rows(file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the rows below the header, each at the line where it starts."""
    position = 0
    try:
        with file.text("latin-1") as (text, progress):  # which splits lines, and changes no byte
            lines = (line.encode("latin-1") for line in bounded_lines(text))
            header, records = read_csv(lines, partial(_fit, given))
            if len(header) < 2 or "\0" in "".join(header):
                raise NoTableError(_NO_HEADER)
            columns = Columns(header, given)
            for position, cells, fault in records:
                yield Row(position, progress(), columns, columns.cells(cells), fault)
    except DAMAGE as error:
        yield Row.faulty(position + 1, 1.0, cause_of_damage(error))


def _fit(given: GivenColumns, names: list[str]) -> int:
    """How much a row is like a header. A poor one still lets a refusal list the columns."""
    width = min(sum(map(bool, names)), _ROLES_IN_A_HEADER)
    roles = min(Columns(names, given).role_count, _ROLES_IN_A_HEADER)
    return width + 2 * roles * (roles > 1)


def parquet_rows(file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the rows, numbered from 1."""
    import pyarrow as pa  # a dump is read sooner without it
    from pyarrow import parquet

    position = 0
    try:
        with file.path.open("rb") as stream, parquet.ParquetFile(stream) as table:
            columns = Columns(table.schema_arrow.names, given)
            for batch in table.iter_batches(_ROWS_A_READ):
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    position += 1
                    cells = columns.cells(list(map(as_text, values)))
                    yield Row(position, position / table.metadata.num_rows, columns, cells)
    except (pa.ArrowException, ValueError, OverflowError, *DAMAGE) as error:
        yield Row.faulty(position + 1, 1.0, cause_of_damage(error))


def sheet_names(file: RecordFile) -> list[str]:
    with _workbook(file) as workbook:
        if not workbook.worksheets:
            raise NoTableError("it has no sheet")
        return [sheet.title for sheet in workbook.worksheets]


def sheet_rows(sheet: str, file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the rows below the header, each with its number in the sheet."""
    from openpyxl.utils.escape import unescape

    position = 0
    try:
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
            for position, row in enumerate(chain(top[start:], rows), start=start + 1):
                if any(row):
                    values = row + [""] * (len(header) - len(row))
                    yield Row(position, min(position / height, 1), columns, columns.cells(values))
    except _DamagedWorkbookError as error:
        yield Row.faulty(position + 1, 1.0, error)


class _DamagedWorkbookError(UnreadableError):
    """openpyxl has no error of its own for this."""


@contextmanager
def _workbook(file: RecordFile) -> Iterator["Workbook"]:
    from openpyxl import load_workbook

    try:
        with file.path.open("rb") as stream:
            with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
                workbook = load_workbook(stream, read_only=True, data_only=True)
            with closing(workbook):
                yield workbook
    except (LookupError, RuntimeError, SyntaxError, TypeError, ValueError, *DAMAGE) as error:
        raise _DamagedWorkbookError(cause_of_damage(error)) from None


def as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or value != value else str(value)  # NaN is unequal to itself
