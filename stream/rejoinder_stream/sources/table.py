"""A table of comments from any forum, or from `rejoinder export`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.records import COMMENT, SECOND_HAND, SUBMISSION, Post, bare_id
from rejoinder.spreadsheets import unguarded
from rejoinder_stream.sources.fields import (
    Fields,
    UnreadableError,
    is_from_bot,
    pseudonym,
    says_removed,
    unless_deleted,
)
from rejoinder_stream.sources.files import RecordFile
from rejoinder_stream.sources.source import Entry
from rejoinder_stream.sources.table_columns import roles_of
from rejoinder_stream.sources.table_files import Row, csv_rows, parquet_rows
from rejoinder_stream.sources.table_times import Times

SUFFIXES = (".csv", ".tsv", ".parquet")

_NOBODY = ("", "0", "-1", "none", "null", "nan", "na", "n/a", "\\n")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")  # a column with gaps often turns into decimals
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_OF_AN_EXPORT = (
    "is_deleted",
    "is_removed",
    "is_notice",
    "thread_created_at",
    "thread_author",
    "thread_body",
)

_Cells = Mapping[str, str]


@dataclass(slots=True)
class _Survey:
    """What a row cannot be understood without."""

    times: Times = field(default_factory=Times)
    forums: dict[str, str] = field(default_factory=dict)  # each one's first spelling
    opened: set[str] = field(default_factory=set)  # threads with a row for their opening post
    titled: dict[str, int] = field(default_factory=dict)  # the row that stands in for that
    clashing: set[str] = field(default_factory=set)  # threads with a comment of the same id


class Table(RecordFile):
    def __init__(self, path: Path, pseudonyms: Pseudonyms) -> None:
        super().__init__(path)
        self._pseudonyms = pseudonyms
        self._rows = parquet_rows if path.suffix.lower() == ".parquet" else csv_rows

    def read(self, after: int = 0) -> Iterator[Entry]:
        try:
            survey = self._survey
        except UnreadableError as error:
            yield self.rejection(1, error)
            return
        for row, cells in self._named_rows():
            if row.position <= after:
                continue
            try:
                post = self._post(row, cells)
                if (
                    post.thread_id not in survey.opened
                    and survey.titled.get(post.thread_id) == row.position
                ):
                    # A bookmark after it must not pass the row's own comment.
                    yield Entry(self._opening(post, cells), row.position - 1, row.progress)
                yield Entry(post, row.position, row.progress)
            except UnreadableError as error:
                yield self.rejection(row.position, error, row.progress)

    def _named_rows(self) -> Iterator[tuple[Row, _Cells]]:
        rows = self._rows(self)
        if (header := next(rows)).fault:
            raise UnreadableError(header.fault)
        roles = roles_of(header.cells)
        is_ours = {"model_version", "context_complete"} <= set(header.cells)
        roles |= {name: [name] for name in _OF_AN_EXPORT if is_ours and name in header.cells}
        places = {
            role: [header.cells.index(name) for name in names] for role, names in roles.items()
        }
        kind = {"is_ours": "true"} if is_ours else {}
        kind |= {"is_comment": "true"} if "comment" in roles["id"][0] else {}
        for row in rows:
            cells = {r: " ".join(row.cells[i] for i in at) for r, at in places.items() if row.cells}
            if is_ours and self._rows is csv_rows:
                cells = {role: unguarded(cell) for role, cell in cells.items()}
            yield row, {role: cell.strip() for role, cell in cells.items()} | kind

    @cached_property
    def _survey(self) -> _Survey:
        survey = _Survey()
        for row, cells in self._named_rows():
            if row.fault:
                continue
            survey.times.note(cells["time"])
            survey.forums.setdefault(cells.get("forum", "").lower(), cells.get("forum", ""))
            thread = _id(cells["thread"])
            if _opens_thread(cells):
                survey.opened.add(thread)
            elif _id(cells["id"]) == thread:
                survey.clashing.add(thread)
            if cells.get("thread_created_at"):
                survey.titled[thread] = row.position
            elif cells.get("title"):
                survey.titled.setdefault(thread, row.position)
        survey.times.require_one_order()
        return survey

    def _post(self, row: Row, cells: _Cells) -> Post:
        if row.fault:
            raise UnreadableError(row.fault)
        if rounded := [
            r for r in ("id", "parent", "thread", "time") if _ROUNDED.fullmatch(cells[r])
        ]:
            raise UnreadableError(
                f"a spreadsheet has rounded the {rounded[0]}; save that column as text"
            )
        forum = self._survey.forums[cells.get("forum", "").lower()] or self.name.partition(".")[0]
        names = {role: _id(cells[role]) or None for role in ("id", "parent", "thread")}
        fields = Fields({**cells, **names, "forum": "_".join(forum.split()).removeprefix("r/")})
        thread, text, author = fields.name("thread"), fields.text("text"), fields.text("author")
        body = None if _is_set(cells, "is_deleted") else unless_deleted(text)
        is_opening = _opens_thread(cells)
        return Post(
            name=SUBMISSION + thread if is_opening else COMMENT + fields.name("id"),
            parent=None if is_opening else self._parent(fields, cells["parent"], thread),
            thread_id=thread,
            subreddit=fields.name("forum"),
            created_at=self._survey.times.read(cells["time"]),
            author=pseudonym(author, body, None if "is_ours" in cells else self._pseudonyms),
            title=unless_deleted(fields.text("title")) if is_opening else None,
            body=body,
            is_notice=_is_set(cells, "is_notice") or is_from_bot(author, body),
            is_removed=_is_set(cells, "is_removed") or says_removed(text),
            retrieved_at=SECOND_HAND if "is_ours" in cells else 0,
        )

    def _parent(self, fields: Fields, spelled: str, thread: str) -> str:
        is_thread = _id(spelled) == thread and thread not in self._survey.clashing
        is_top_level = (
            spelled.startswith(SUBMISSION) or is_thread or _id(spelled).lower() in _NOBODY
        )
        return SUBMISSION + thread if is_top_level else COMMENT + fields.name("parent")

    def _opening(self, comment: Post, cells: _Cells) -> Post:
        """As much of it as a comment's row tells."""
        fields, when = Fields(dict(cells)), cells.get("thread_created_at")
        return Post(
            name=SUBMISSION + comment.thread_id,
            parent=None,
            thread_id=comment.thread_id,
            subreddit=comment.subreddit,
            created_at=self._survey.times.read(when) if when else comment.created_at,
            author=pseudonym(fields.text("thread_author"), "", None),
            title=unless_deleted(fields.text("title")),
            body=fields.text("thread_body"),
            retrieved_at=SECOND_HAND,
        )


def _id(cell: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else bare_id(cell)


def _opens_thread(cells: _Cells) -> bool:
    is_root = _id(cells["parent"]).lower() in _NOBODY
    return "is_comment" not in cells and is_root and _id(cells["id"]) == _id(cells["thread"])


def _is_set(cells: _Cells, flag: str) -> bool:
    return cells.get(flag, "").lower() in ("true", "1")
