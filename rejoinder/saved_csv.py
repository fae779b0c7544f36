"""Reads CSV as people save it: with any usual separator, under a title, and as Excel encodes it."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from bs4 import UnicodeDammit

LINES_TO_HEADER = 10
MAX_CELL_CHARACTERS = 4 * 1024 * 1024


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]  # one for each column
    fault: str | None = None


def read_csv(
    lines: Iterable[bytes], fit: Callable[[list[str]], int]
) -> tuple[list[str], Iterator[Record]]:
    """Gives the header and the records below it, without the empty ones.

    The header is the first line, with the first separator, whose names have the best `fit`.
    """
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    texts = map(_decoded, lines)
    top = list(islice(texts, LINES_TO_HEADER))
    readings = (
        (_names(line, separator), number, separator)
        for (number, line), separator in product(enumerate(top or [""], start=1), ",\t;|")
    )
    header, number, separator = max(readings, key=lambda reading: fit(reading[0]))
    records = _records(chain(top[number:], texts), number + 1, separator, len(header))
    # A script that appends to a file often repeats its header.
    return header, (
        r for r in records if r.fault or ("".join(r.cells).strip() and r.cells != header)
    )


def _decoded(line: bytes) -> str:
    text = UnicodeDammit(line.rstrip(b"\r\n") + b"\n", ["utf-8", "windows-1252"]).unicode_markup
    return text or ""


def _names(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:MAX_CELL_CHARACTERS]], delimiter=separator), [])
    return [name.strip().strip('"') for name in cells]


def _records(lines: Iterator[str], start: int, separator: str, width: int) -> Iterator[Record]:
    taken: list[str] = []

    def noting() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(noting(), delimiter=separator, strict=True)
    while True:
        first, fault = start + reader.line_num, None
        taken.clear()
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            cells, fault = [], "a quotation mark is out of place, or a cell is too long"
            fault += f"; the next {len(taken) - 1:,} lines went with it" * (len(taken) > 1)
        if (fault or len(taken) > 1) and separator == "\t" and _are_whole_rows(taken, width):
            for number, line in enumerate(taken, start=first):
                yield Record(number, line.rstrip("\n").split("\t"))
        else:
            if "".join(cells[width:]).strip():
                fault = "it has more cells than the header; put the text in quotes"
            yield Record(first, cells[:width] + [""] * (width - len(cells)), fault)


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Many programs write a TSV without quoting, and then a quotation mark is only text."""
    return {line.count("\t") for line in lines if line.strip()} == {width - 1}
