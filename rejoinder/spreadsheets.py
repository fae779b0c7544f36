"""CSV as spreadsheets save it, and CSV in which text stays text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TextIO

# Spreadsheets skip white space on their way to a formula. Text that looks guarded is guarded too,
# so that the guard can be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")
_LINES_ABOVE_HEADER = 10


class Header(NamedTuple):
    line: int  # counts from 1
    delimiter: str
    columns: list[str]


def column_name(spelled: str) -> str:
    return re.sub(r"[\s-]+", "_", spelled.strip().strip('"').strip().lower())


def find_header(lines: Iterator[str], fits: Callable[[set[str]], bool]) -> Header | None:
    """With any usual separator, and under any title. `lines` is left just below it."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), start=1):
        for delimiter in ",\t;|":
            columns = list(map(column_name, line.split(delimiter)))
            if fits(set(columns)):
                return Header(number, delimiter, columns)
    return None


def write_csv(out: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_guarded, columns))
    writer.writerows(map(_guarded, row) for row in rows)


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
