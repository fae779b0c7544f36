"""The rows of a CSV file, a Parquet file or a workbook's sheet, with every cell as text."""

import csv
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, NamedTuple

from bs4 import UnicodeDammit

from rejoinder.spreadsheets import Header, find_header
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.dumps import (
    DAMAGE,
    MAX_RECORD_CHARACTERS,
    RecordFile,
    bounded_lines,
    cause_of_damage,
)
from rejoinder_stream.sources.files.tables.columns import Cells, Columns, GivenColumns, NoTableError

if TYPE_CHECKING:
    from openpyxl import Workbook

_NO_HEADER = "it is neither JSON nor a table with a header, in UTF-8 or Windows-1252"
_ROWS_A_READ = 1000
_LINES_TO_HEADER = 10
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
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    position = 0
    try:
        with file.text("latin-1") as (text, progress):
            lines = _decoded_lines(text)
            top = list(islice(lines, _LINES_TO_HEADER))
            header = find_header(iter(top), lambda names: _is_header([*names], given))
            # Failing that, the likeliest line, so that the refusal can list its columns.
            header = header or find_header(iter(top), lambda names: len(names) > 1)
            if not header or "\0" in top[header.line - 1]:
                raise NoTableError(_NO_HEADER)
            columns = Columns(header.columns, given)
            for line, cells, fault in _records(chain(top[header.line :], lines), header):
                position = header.line + line
                try:
                    if fault or "".join(cells).strip():
                        values = _fitted(cells, len(header.columns), fault)
                        yield Row(position, progress(), columns, columns.cells(values))
                except UnreadableError as error:
                    yield Row.faulty(position, progress(), error)
    except DAMAGE as error:
        yield Row.faulty(position + 1, 1.0, cause_of_damage(error))


def _decoded_lines(latin_1: IO[str]) -> Iterator[str]:
    for line in bounded_lines(latin_1):
        yield UnicodeDammit(line.encode("latin-1"), ["utf-8", "windows-1252"]).unicode_markup or ""


def _is_header(names: list[str], given: GivenColumns) -> bool:
    return Columns(names, given).role_count >= _ROLES_IN_A_HEADER


def _records(lines: Iterator[str], header: Header) -> Iterator[tuple[int, list[str], str | None]]:
    """Each with its first line's number below the header, and any fault."""
    taken: list[str] = []

    def noting() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(noting(), delimiter=header.delimiter, strict=True)
    while True:
        first, fault = reader.line_num + 1, None
        taken.clear()
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            cells, fault = [], "a quotation mark is out of place, or a cell is too long"
            fault += f"; the next {len(taken) - 1:,} lines went with it" * (len(taken) > 1)
        if (fault or len(taken) > 1) and _are_unquoted_rows(taken, header):
            for number, line in enumerate(taken, start=first):
                yield number, line.rstrip("\n").split("\t"), None
        else:
            yield first, cells, fault


def _are_unquoted_rows(lines: list[str], header: Header) -> bool:
    """Many programs write a TSV without quoting, and then a quotation mark is only text."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return header.delimiter == "\t" and tabs == {len(header.columns) - 1}


def _fitted(cells: list[str], columns: int, fault: str | None) -> list[str]:
    if fault or "".join(cells[columns:]).strip():
        raise UnreadableError(fault or "it has more cells than the header; put the text in quotes")
    return cells[:columns] + [""] * (columns - len(cells))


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
            top = list(islice(rows, _LINES_TO_HEADER))
            if not any(map(any, top)):
                raise NoTableError("it is empty")
            header = next((row for row in top if _is_header(row, given)), max(top, key=len))
            columns, start = Columns(header, given), top.index(header) + 1
            for position, row in enumerate(chain(top[start:], rows), start=start + 1):
                if any(row):
                    values = _fitted(row[: len(header)], len(header), None)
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
