"""Reads a table as people save it: any usual separator, any case, a title above the header."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rejoinder.errors import RejoinderError
from rejoinder.spreadsheets import find_header

_IS_DEV = {"": False, "train": False, "dev": True}
_IS_SET = {"": False, "false": False, "true": True}


@dataclass(frozen=True, slots=True)
class Row:
    where: str
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def fault(self, cause: str) -> RejoinderError:
        return RejoinderError(f"{self.where}: {cause}")

    def whole_number(self, column: str, allowed: range | None = None) -> int:
        digits = re.fullmatch(r"(-?\d+)(?:[.,]0*)?", self[column])
        if not digits or (allowed and int(digits[1]) not in allowed):
            span = f" from {allowed[0]} to {allowed[-1]}" if allowed else ""
            raise self.fault(f"{column} is {self[column]!r}. Give a whole number{span}.")
        return int(digits[1])

    def is_set(self, column: str) -> bool:
        spelled = _IS_SET.get(self[column].lower())
        return bool(self.whole_number(column, range(2))) if spelled is None else spelled

    def is_dev(self, path: Path) -> bool:
        split = self["split"].lower()
        if split not in _IS_DEV:
            raise self.fault(f"split is {self['split']!r}. Give train or dev.")
        return _IS_DEV[split] if split else path.stem.lower() == "dev"


def read_table(path: Path, forms: Sequence[set[str]], needs: str) -> list[Row]:
    """Its header must hold the columns of one of `forms`. `needs` says so in words."""
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise RejoinderError(f"{path} is not UTF-8 text. Save it as UTF-8 CSV.") from None
    if not (found := find_header(lines, lambda columns: any(columns >= form for form in forms))):
        raise RejoinderError(f"{path} is not a label file. Its header needs {needs}.")
    start, delimiter, header = found
    reader = csv.reader(lines, delimiter=delimiter)
    rows = []
    try:
        for cells in reader:
            row = Row(
                f"{path}, line {start + reader.line_num}", dict(zip(header, cells, strict=False))
            )
            if any(cell.strip() for cell in cells[len(header) :]):
                raise row.fault("it has more cells than the header. Quote the text cells.")
            if any(cell.strip() for cell in cells):
                rows.append(row)
    except csv.Error as error:
        raise RejoinderError(f"{path} is not valid CSV ({error}). Check its quotes.") from None
    if not rows:
        raise RejoinderError(f"{path} has a header and no rows. Add labels or leave it out.")
    return rows
