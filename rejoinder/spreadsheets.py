"""CSV in which text stays text, when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

YES_OR_NO = dict.fromkeys(("yes", "y", "true"), 1) | dict.fromkeys(("no", "n", "false"), 0)

# Spreadsheets skip white space on their way to a formula. Text that looks guarded is guarded too,
# so that the guard can be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")


def column_name(spelled: str) -> str:
    """Spells a header's cell in lower case, with underscores between its words."""
    return re.sub(r"[\s-]+", "_", spelled.strip().strip('"').strip().lower())


def write_csv(out: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes a table, with an apostrophe before any text that a spreadsheet would run."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(_guarded(columns))
    writer.writerows(map(_guarded, rows))


def unguarded(cell: str) -> str:
    """Gives a cell of `write_csv` its own text back."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _guarded(row: Sequence[object]) -> list[object]:
    return [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
