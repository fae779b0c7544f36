"""The rows of a CSV or Parquet file, with every cell as text."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rejoinder.spreadsheets import column_name, find_header
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files import (
    DAMAGE,
    MAX_RECORD_CHARACTERS,
    RecordFile,
    bounded_lines,
    cause_of_damage,
    require_utf8,
)
from rejoinder_stream.sources.table_columns import looks_like_a_header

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
                yield Row(1, (), 1.0, "no line near its top is a UTF-8 header for comments")
                return
            yield Row(position := header.line, header.columns, 0.0)
            reader = csv.reader(lines, delimiter=header.delimiter, strict=True)
            while True:
                position = header.line + reader.line_num + 1
                try:
                    if (cells := next(reader, None)) is None:
                        return
                    if require_utf8("".join(cells)).strip():
                        yield Row(position, _fitted(cells, len(header.columns)), progress())
                except csv.Error:
                    lost = header.line + reader.line_num - position
                    cause = "a quotation mark is out of place, or a cell is too long"
                    more = f"; the next {lost:,} lines went with it" * bool(lost)
                    yield Row(position, (), progress(), cause + more)
                except UnreadableError as error:
                    yield Row(position, (), progress(), str(error))
    except DAMAGE as error:
        yield Row(position + 1, (), 1.0, cause_of_damage(error))


def _fitted(cells: list[str], columns: int) -> list[str]:
    if "".join(cells[columns:]).strip():
        raise UnreadableError("it has more cells than the header; put the text in quotes")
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
    return "" if value is None or value != value else str(value)  # NaN is unequal to itself
