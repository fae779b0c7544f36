"""A DataFrame's rows as posts, read by the code that reads a table in a file."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from rejoinder.domain.flat_threads import FlatRow, thread_keys
from rejoinder.domain.post import Post, Rejection
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.spreadsheets import column_name
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.dumps import RecordFile
from rejoinder_stream.sources.files.tables.columns import (
    ROLES,
    Columns,
    GivenColumns,
    MissingColumnsError,
)
from rejoinder_stream.sources.files.tables.formats import Row, as_text
from rejoinder_stream.sources.files.tables.structure import id_in, is_nobody
from rejoinder_stream.sources.files.tables.table import Table

PARENT_TEXT = "parent_text"

_PARENT_TEXTS = (PARENT_TEXT, "parent_body", "parent_comment")
# What bears on the results of a row that has no place in a tree.
_KEPT_WHEN_FLAT = ("text", "author", "title", "thread_body", "deleted", "removed", "notice")
_FLAT_COLUMNS = Columns(("comment_id", "parent_id", "thread_id", "text", "title"), {})
_OPTION = re.compile(r"--column (\w+)=(NAME| with no name)")


class FramePosts(NamedTuple):
    records: list[Post | Rejection]  # one for each row
    context: list[Post]  # the further posts that those answer
    threads: Sequence[str] | None = None  # each row's, where the posts' own are made up


def read_frame(
    frame: pd.DataFrame,
    submissions: pd.DataFrame | None,
    given: Mapping[str, str],
    pseudonyms: Pseudonyms,
) -> FramePosts:
    """Reads the rows as reply trees, or where they name no parents each as a comment by itself."""
    try:
        return _read(_Cells(frame, given), submissions, pseudonyms)
    except UnreadableError as error:
        cause = _OPTION.sub(lambda m: f'{m[1]}="{"NAME" * (m[2] == "NAME")}"', str(error))
        raise RejoinderError(f"The frame cannot be read: {cause}.") from None


class _Cells:
    """A frame's cells as text. Only the columns that play a role are ever converted."""

    def __init__(self, frame: pd.DataFrame, given: Mapping[str, str]) -> None:
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(levels) if levels else frame
        self._texts = cache(self._column_as_text)
        names = list(map(str, self._frame.columns))
        for role, name in given.items():
            if role not in (*ROLES, PARENT_TEXT):
                roles = ", ".join((*ROLES, PARENT_TEXT))
                raise RejoinderError(
                    f"{role} is no option, and no column's role. Those are {roles}."
                )
            if name and column_name(name) not in map(column_name, names):
                raise RejoinderError(f"The frame has no column {name}. Check {role}={name!r}.")

        self.names_parent_text = bool(given.get(PARENT_TEXT))
        wanted = [column_name(given[PARENT_TEXT])] if PARENT_TEXT in given else _PARENT_TEXTS
        places = [n for n, name in enumerate(names) if name and column_name(name) in wanted]
        self.parent_texts = self._texts(places[0]) if places else None
        others = ["" if place in places else name for place, name in enumerate(names)]
        self.columns = Columns(others, {r: name for r, name in given.items() if r != PARENT_TEXT})

    def rows(self) -> Iterator[Row]:
        size, read = len(self._frame), self.columns.places_read
        width = max(read, default=0) + 1
        texts = (self._texts(n) if n in read else repeat("", size) for n in range(width))
        for row, values in enumerate(zip(*texts, strict=True), start=1):
            yield Row(row, row / size, self.columns, self.columns.cells(values))

    def _column_as_text(self, place: int) -> list[str]:
        column = self._frame.iloc[:, place]
        return ["" if gone else as_text(x) for x, gone in zip(column, column.isna(), strict=True)]


class _NoFile(RecordFile):
    def __init__(self, path: Path) -> None:
        self.name = self.full_name = path.name
        self.size = self.saved_at = 0


class _FrameTable(Table, _NoFile):
    """A table whose rows come from memory."""

    def __init__(self, rows: Callable[[], Iterator[Row]], pseudonyms: Pseudonyms) -> None:
        def read(_file: RecordFile, _given: GivenColumns) -> Iterator[Row]:
            return rows()

        super().__init__(Path("frame"), read, pseudonyms, None, {})

    def posts(self, positions: range) -> FramePosts:
        """Takes the records at these positions as the rows' own, and the rest as context."""
        own: dict[int, Post | Rejection] = {}
        context = []
        for record, position, _ in self.read():
            # A stand-in for an opening post comes with the position of the row above its own.
            if position in positions and position not in own:
                own[position] = record
            elif isinstance(record, Post):
                context.append(record)
        heading = Rejection(self.name, 0, "a thread's heading")
        return FramePosts([own.get(position, heading) for position in positions], context)


def _read(cells: _Cells, submissions: pd.DataFrame | None, pseudonyms: Pseudonyms) -> FramePosts:
    table = _FrameTable(cells.rows, pseudonyms)
    if _is_flat(cells, table):
        if submissions is not None:
            raise UnreadableError("its rows name no parents, so they cannot join the submissions")
        return _read_flat(cells, pseudonyms)
    if table.survey.lacks_parents:
        warnings.warn(
            "Almost no row's parent is in the frame, so those rows get no responsiveness. "
            "Give whole threads, or name the columns with id= and parent=, or parent_text=.",
            stacklevel=5,
        )
    openings = []
    if submissions is not None:
        others = _FrameTable(_Cells(submissions, {}).rows, pseudonyms)
        table.take_openings_from([others])
        openings = others.posts(range(0)).context
    found = table.posts(range(1, sum(1 for _ in cells.rows()) + 1))
    return found._replace(context=[*openings, *found.context])


def _is_flat(cells: _Cells, table: Table) -> bool:
    has_parent_texts = cells.parent_texts is not None
    if cells.names_parent_text:
        return True
    try:
        survey = table.check()
    except MissingColumnsError:
        if "parent" in cells.columns and not has_parent_texts:
            raise
        return True
    if survey.comment_columns is None:
        return "parent" not in cells.columns
    return has_parent_texts and survey.lacks_parents


def _read_flat(cells: _Cells, pseudonyms: Pseudonyms) -> FramePosts:
    if "text" not in cells.columns:
        raise cells.columns.lacking(["text"])
    cells.columns.require_no_rivals()
    threads = thread_keys(list(_flat_rows(cells)))
    table = _FrameTable(partial(_exchanges, cells), pseudonyms)
    return table.posts(range(2, 2 * len(threads) + 1, 2))._replace(threads=threads)


def _flat_rows(cells: _Cells) -> Iterator[FlatRow]:
    for position, _, _, given, _ in cells.rows():
        parent = cells.parent_texts[position - 1].strip() if cells.parent_texts else ""
        ids = (given.get(role, "") for role in ("id", "parent"))
        own, above = ("" if is_nobody(cell) else id_in(cell) for cell in ids)
        title, thread = given.get("title", ""), given.get("thread", "")
        yield FlatRow(given["text"], parent, own, above, title, thread)


def _exchanges(cells: _Cells) -> Iterator[Row]:
    """Makes a thread of each row: its parent if it has one, at an odd position, and then itself."""
    for position, progress, _, given, _ in cells.rows():
        parent = cells.parent_texts[position - 1].strip() if cells.parent_texts else ""
        own = {role: given[role] for role in _KEPT_WHEN_FLAT if role in given}
        place = {"thread": f"t{position}", "id": f"c{position}", "parent": ""}
        if parent:
            above = own | place | {"id": f"p{position}", "text": parent}
            above |= dict.fromkeys(("author", "deleted", "removed", "notice"), "")
            yield Row(2 * position - 1, progress, _FLAT_COLUMNS, above)
            place["parent"] = above["id"]
        yield Row(2 * position, progress, _FLAT_COLUMNS, own | place)
