"""CSV and Parquet."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from rejoinder.export.rows import SCHEMA, Batch
from rejoinder.spreadsheets import write_csv


def write_as_csv(path: Path, batches: Iterable[Batch]) -> None:
    # With the mark, a spreadsheet reads the file as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as out:
        rows = (zip(*(batch[name] for name in SCHEMA.names), strict=True) for batch in batches)
        write_csv(out, SCHEMA.names, chain.from_iterable(rows))


def write_as_parquet(path: Path, batches: Iterable[Batch]) -> None:
    with parquet.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(pa.Table.from_pydict(batch, SCHEMA))
