"""The rows of a label file, whose cells are checked as they are read."""

import gzip
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from rejoinder.domain.tags import TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.saved_csv import read_csv
from rejoinder.spreadsheets import column_name
from rejoinder_training.datasets.corpus import Split

_SPLITS: dict[str, Split] = {split: split for split in get_args(Split)}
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

    def number(self, column: str) -> float:
        if not re.fullmatch(r"-?\d+([.,]\d*)?", self[column]):
            raise self.fault(f"{column} is {self[column]!r}. Give a number.")
        return float(self[column].replace(",", "."))

    def names(self, column: str, known: Iterable[str], kind: str) -> frozenset[str]:
        """Reads a list of names, in any case, as they are spelled in `known`."""
        spelled = {name.lower(): name for name in known}
        found = re.findall(r"[^\s,;|]+", self[column])
        if unknown := [name for name in found if name.lower() not in spelled]:
            raise self.fault(f"{unknown[0]!r} is not {kind}.")
        return frozenset(spelled[name.lower()] for name in found)

    def tags(self, column: str) -> frozenset[str]:
        return self.names(column, TAG_NAMES, "a tag. docs/tags.md lists the names")

    def split(self, path: Path) -> Split:
        """Reads the row's split. Without one, a file named `dev` or `test` is not for training."""
        name = self["split"].lower() or _SPLITS.get(path.name.lower().partition(".")[0], "train")
        if name not in _SPLITS:
            raise self.fault(f"split is {self['split']!r}. Give train, dev or test.")
        return _SPLITS[name]


def read_table(path: Path, forms: Sequence[set[str]], needs: str) -> list[Row]:
    """Reads a table whose header has the columns of one of `forms`, which `needs` puts in words."""

    def fits(names: list[str]) -> bool:
        return any(form <= set(map(column_name, names)) for form in forms)

    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        header, records = read_csv(file.read().splitlines(), fits)
    if not fits(header):
        raise RejoinderError(
            f"{path} is not a label file. It must be CSV in UTF-8, whose header has {needs}."
        )
    columns, rows = list(map(column_name, header)), []
    for line, cells, fault in records:
        rows.append(Row(f"{path}, line {line}", dict(zip(columns, cells, strict=True))))
        if fault:
            raise rows[-1].fault(f"{fault}.")
    if not rows:
        raise RejoinderError(f"{path} has a header and no rows. Add labels or leave it out.")
    return rows


def corpus_name(path: Path) -> str:
    return f"{path.absolute().parent.name}/{path.name}"
