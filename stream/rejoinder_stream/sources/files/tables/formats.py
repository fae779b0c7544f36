"""The rows of a CSV or Parquet file, with every cell as text."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rejoinder.spreadsheets import Header, column_name, find_header
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.dumps import (
    DAMAGE,
    MAX_RECORD_CHARACTERS,
    RecordFile,
    bounded_lines,
    cause_of_damage,
    require_utf8,
)
from rejoinder_stream.sources.files.tables.columns import looks_like_a_header

NO_HEADER = "it has no UTF-8 header that names columns such as id, parent, thread, text and time"

_ROWS_A_READ = 1000


class Row(NamedTuple):
    position: int
    cells: Sequence[str]
    progress: float
    fault: str | None = None


def csv_rows(file: RecordFile) -> Iterator[Row]:
    """The header, then the rest, each at the line where it starts."""
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    position = 0
    try:
        with file.text() as (text, progress):
            lines = bounded_lines(text)
            if not (header := find_header(lines, looks_like_a_header)):
                yield Row(1, (), 1.0, NO_HEADER)
                return
            yield Row(position := header.line, header.columns, 0.0)
            for line, cells, fault in _records(lines, header):
                position = header.line + line
                try:
                    if fault or require_utf8("".join(cells)).strip():
                        yield Row(position, _fitted(cells, header, fault), progress())
                except UnreadableError as error:
                    yield Row(position, (), progress(), str(error))
    except DAMAGE as error:
        yield Row(position + 1, (), 1.0, cause_of_damage(error))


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


def _fitted(cells: list[str], header: Header, fault: str | None) -> list[str]:
    columns = len(header.columns)
    if fault or "".join(cells[columns:]).strip():
        raise UnreadableError(fault or "it has more cells than the header; put the text in quotes")
    return cells[:columns] + [""] * (columns - len(cells))


def parquet_rows(file: RecordFile) -> Iterator[Row]:
    """The header, then the rest, numbered from 1."""
    import pyarrow as pa  # a dump is read sooner without it
    from pyarrow import parquet

    position = 0
    try:
        with parquet.ParquetFile(file.path) as table:
            yield Row(0, list(map(column_name, table.schema_arrow.names)), 0.0)
            for batch in table.iter_batches(_ROWS_A_READ):
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    position += 1
                    yield Row(
                        position, list(map(_as_text, values)), position / table.metadata.num_rows
                    )
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        yield Row(position + 1, (), 1.0, cause_of_damage(error))


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or value != value else str(value)  # NaN is unequal to itself
