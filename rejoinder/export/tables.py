"""CSV and Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from rejoinder.export.rows import SCHEMA, Row
from rejoinder.spreadsheets import write_csv


def write_as_csv(path: Path, batches: Iterable[Sequence[Row]]) -> None:
    # With the mark, a spreadsheet reads the file as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as out:
        columns = SCHEMA.names
        write_csv(out, columns, ([row[c] for c in columns] for batch in batches for row in batch))


def write_as_parquet(path: Path, batches: Iterable[Sequence[Row]]) -> None:
    with parquet.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(pa.Table.from_pylist(batch, SCHEMA))
