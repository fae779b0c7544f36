"""A table of comments from any forum, or from `rejoinder export`."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import unescape

from rejoinder.domain.post import REDDIT, SECOND_HAND, SUBMISSION, Post
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.spreadsheets import unguarded
from rejoinder_stream.sources.fields import (
    Fields,
    UnreadableError,
    is_from_bot,
    pseudonym,
    says_removed,
    unless_deleted,
)
from rejoinder_stream.sources.files.dumps import RecordFile
from rejoinder_stream.sources.files.tables.columns import roles_of
from rejoinder_stream.sources.files.tables.formats import Row, csv_rows, parquet_rows
from rejoinder_stream.sources.files.tables.survey import Cells, Survey, id_in
from rejoinder_stream.sources.source import Entry

SUFFIXES = (".csv", ".tsv", ".parquet")

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_OF_AN_EXPORT = ("is_notice", "thread_created_at", "thread_author", "thread_body")
_LOSSES = {"author": "speakers cannot be told apart", "title": "there will be no stances"}

log = logging.getLogger(__name__)


class Table(RecordFile):
    def __init__(self, path: Path, pseudonyms: Pseudonyms) -> None:
        super().__init__(path)
        self._pseudonyms = pseudonyms
        self._saved_at = int(path.stat().st_mtime)  # so that a later table brings its edits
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
                    # A checkpoint after it must not pass the row's own comment.
                    yield Entry(self._opening(post, cells), row.position - 1, row.progress)
                yield Entry(post, row.position, row.progress)
            except UnreadableError as error:
                yield self.rejection(row.position, error, row.progress)

    @cached_property
    def _header(self) -> Sequence[str]:
        if (header := next(self._rows(self))).fault:
            raise UnreadableError(header.fault)
        return header.cells

    @cached_property
    def _is_export(self) -> bool:
        return {"model_version", "context_complete"} <= set(self._header)

    @cached_property
    def _roles(self) -> dict[str, list[str]]:
        own = _OF_AN_EXPORT if self._is_export else ()
        return roles_of(self._header) | {name: [name] for name in own if name in self._header}

    @cached_property
    def _survey(self) -> Survey:
        for role, loss in _LOSSES.items():
            if role not in self._roles:
                log.warning("%s has no column named %s, so %s.", self.name, role, loss)
        rows = ((row.position, cells) for row, cells in self._named_rows() if not row.fault)
        return Survey(rows, has_openings="comment" not in self._roles["id"][0])

    def _named_rows(self) -> Iterator[tuple[Row, Cells]]:
        places = {role: list(map(self._header.index, names)) for role, names in self._roles.items()}
        for row in islice(self._rows(self), 1, None):
            cells = {r: " ".join(row.cells[i] for i in at) for r, at in places.items() if row.cells}
            if self._is_export and self._rows is csv_rows:
                cells = {role: unguarded(cell) for role, cell in cells.items()}
            yield row, {role: cell.strip() for role, cell in cells.items()}

    def _post(self, row: Row, cells: Cells) -> Post:
        if row.fault:
            raise UnreadableError(row.fault)
        if rounded := [
            r for r in ("id", "parent", "thread", "time") if _ROUNDED.fullmatch(cells[r])
        ]:
            raise UnreadableError(
                f"a spreadsheet has rounded the {rounded[0]}; save that column as text"
            )
        forum = self._survey.forums[cells.get("forum", "").lower()] or self.name.partition(".")[0]
        names = {role: id_in(cells[role]) or None for role in ("id", "parent", "thread")}
        fields = Fields({**cells, **names, "forum": "_".join(forum.split()).removeprefix("r/")})
        thread, text, author = fields.name("thread"), fields.text("text"), fields.text("author")
        decode = unescape if self._roles["thread"] == ["link_id"] else str
        is_removed = _is_set(cells, "removed") or says_removed(text)
        body = None if is_removed or _is_set(cells, "deleted") else unless_deleted(decode(text))
        name, parent = self._names(fields, cells)
        return Post(
            name=name,
            parent=parent,
            thread_id=thread,
            subreddit=fields.name("forum"),
            created_at=self._survey.times.read(cells["time"]),
            author=pseudonym(author, body, self._pseudonyms, REDDIT, self._is_export),
            title=None if parent else unless_deleted(decode(fields.text("title"))) or None,
            body=body,
            is_notice=_is_set(cells, "is_notice") or is_from_bot(author, body),
            is_removed=is_removed,
            edited_at=self._edited_at(cells),
            retrieved_at=SECOND_HAND if self._is_export else self._saved_at,
        )

    def _names(self, fields: Fields, cells: Cells) -> tuple[str, str | None]:
        """Its own, and its parent's."""
        survey, thread = self._survey, fields.name("thread")
        if survey.opens_thread(cells):
            return SUBMISSION + thread, None
        name = survey.comment(fields.name("id"), thread)
        if survey.is_top_level(cells):
            return name, SUBMISSION + thread
        return name, survey.comment(fields.name("parent"), thread)

    def _edited_at(self, cells: Cells) -> int:
        with suppress(UnreadableError):
            if cells.get("edited", "").lower() not in ("", "false"):
                return int(self._survey.times.read(cells["edited"]).timestamp())
        return int(_is_set(cells, "edited"))

    def _opening(self, comment: Post, cells: Cells) -> Post:
        """As much of it as a comment's row tells."""
        fields, when = Fields(dict(cells)), cells.get("thread_created_at")
        return Post(
            name=SUBMISSION + comment.thread_id,
            parent=None,
            thread_id=comment.thread_id,
            subreddit=comment.subreddit,
            created_at=self._survey.times.read(when) if when else comment.created_at,
            author=pseudonym(
                fields.text("thread_author"), "", self._pseudonyms, REDDIT, is_export=True
            ),
            title=unless_deleted(fields.text("title")),
            body=fields.text("thread_body"),
            retrieved_at=SECOND_HAND,
        )


def _is_set(cells: Cells, flag: str) -> bool:
    return cells.get(flag, "").lower() in ("true", "t", "yes", "1", "1.0")
