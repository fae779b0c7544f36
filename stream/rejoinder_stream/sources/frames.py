"""A DataFrame's rows as posts, read by the code that reads a table in a file."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import repeat
from typing import NamedTuple

import pandas as pd

from rejoinder.domain.flat_threads import FlatRow, thread_keys
from rejoinder.domain.post import Post, Rejection
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.spreadsheets import column_name
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.tables.columns import ROLES, Columns, MissingColumnsError
from rejoinder_stream.sources.files.tables.formats import as_text
from rejoinder_stream.sources.files.tables.rows import Row, is_nobody
from rejoinder_stream.sources.files.tables.table import Table

PARENT_TEXT = "parent_text"

_NAME = "frame"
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
            yield Row(self.columns, self.columns.cells(values), row)

    def parent_text(self, row: Row) -> str:
        return self.parent_texts[row.position - 1].strip() if self.parent_texts else ""

    def _column_as_text(self, place: int) -> list[str]:
        column = self._frame.iloc[:, place]
        return ["" if gone else as_text(x) for x, gone in zip(column, column.isna(), strict=True)]


def _read(cells: _Cells, submissions: pd.DataFrame | None, pseudonyms: Pseudonyms) -> FramePosts:
    table = Table(cells.rows, _NAME, pseudonyms)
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
    if submissions is None:
        return _posts(table)
    others = Table(_Cells(submissions, {}).rows, _NAME, pseudonyms)
    table.take_openings_from([others])
    found, openings = _posts(table), _posts(others)
    posts = (each for each in (*openings.context, *openings.records) if isinstance(each, Post))
    return found._replace(context=[*posts, *found.context])


def _posts(table: Table) -> FramePosts:
    """Gives each row's own record. Those at negative positions are only context."""
    records, context = [], []
    for row in table.survey.rows():
        try:
            posts = table.posts(row)
            own = posts.pop() if posts else Rejection(_NAME, row.position, "a thread's heading")
        except UnreadableError as error:
            posts, own = [], Rejection(_NAME, row.position, str(error))
        context += posts
        if row.position > 0:
            records.append(own)
        elif isinstance(own, Post):
            context.append(own)
    return FramePosts(records, context)


def _is_flat(cells: _Cells, table: Table) -> bool:
    has_parent_texts = cells.parent_texts is not None
    if cells.names_parent_text:
        return True
    try:
        survey = table.survey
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
    threads = thread_keys([_flat_row(row, cells.parent_text(row)) for row in cells.rows()])
    return _posts(Table(partial(_exchanges, cells), _NAME, pseudonyms))._replace(threads=threads)


def _flat_row(row: Row, parent_text: str) -> FlatRow:
    own, above = "" if is_nobody(row["id"]) else row.id, "" if row.is_root else row.parent
    return FlatRow(row["text"], parent_text, own, above, row["title"], row["thread"])


def _exchanges(cells: _Cells) -> Iterator[Row]:
    """Makes a thread of each row: its parent if it has one, and then itself."""
    for row in cells.rows():
        own = {role: row[role] for role in _KEPT_WHEN_FLAT if role in row}
        own |= {"thread": f"t{row.position}", "id": f"c{row.position}", "parent": ""}
        if parent := cells.parent_text(row):
            above = own | {"id": f"p{row.position}", "text": parent}
            above |= dict.fromkeys(("author", "deleted", "removed", "notice"), "")
            yield Row(_FLAT_COLUMNS, above, -row.position)
            own["parent"] = above["id"]
        yield Row(_FLAT_COLUMNS, own, row.position)
