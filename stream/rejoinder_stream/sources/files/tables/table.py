"""A table of comments from any forum, or from `rejoinder export`."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import unescape

from rejoinder.domain.post import REDDIT, SECOND_HAND, UNKNOWN_TIME, Post, Site, site_name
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
from rejoinder_stream.sources.files.exports import as_exported
from rejoinder_stream.sources.files.tables.columns import roles_of
from rejoinder_stream.sources.files.tables.formats import Row, csv_rows, parquet_rows
from rejoinder_stream.sources.files.tables.survey import Cells, Survey, id_in, thread_of
from rejoinder_stream.sources.source import Entry

SUFFIXES = (".csv", ".tsv", ".parquet")

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_OF_AN_EXPORT = (
    *("is_notice", "source_id", "thread_source_id", "thread_url"),
    *("thread_created_at", "thread_author", "thread_body"),
)
_LOSSES = {"author": "speakers cannot be told apart", "title": "there will be no stances"}
_NOT_REDDITS = (
    "it is marked as Reddit's, but its threads share comment ids; name its forum with --site"
)

log = logging.getLogger(__name__)


class Table(RecordFile):
    def __init__(self, path: Path, pseudonyms: Pseudonyms, site: Site | None) -> None:
        super().__init__(path)
        self._pseudonyms = pseudonyms
        self._given_site = site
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
                thread = thread_of(cells)
                if thread not in survey.opened and survey.titled.get(thread) == row.position:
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
        survey = Survey(rows, has_openings="comment" not in self._roles["id"][0])
        if survey.repeats_ids and not self._is_export and self._site_of_all(survey) == REDDIT:
            raise UnreadableError(_NOT_REDDITS)
        return survey

    def _site_of_all(self, survey: Survey) -> str | None:
        """The site of every row, where the user or the table as a whole names one."""
        if self._names_sites:
            return REDDIT  # which leaves ids as they stand
        if self._given_site:
            return self._given_site.name
        has_reddits_columns = self._roles.get("forum") == ["subreddit"] or self._is_from_a_dump
        is_reddits = "site" not in self._roles and (has_reddits_columns or survey.has_reddits_marks)
        return REDDIT if is_reddits else None

    @cached_property
    def _names_sites(self) -> bool:
        """Whether it is an export whose ids are qualified already."""
        return self._is_export and "site" in self._roles

    @cached_property
    def _is_from_a_dump(self) -> bool:
        return self._roles["thread"] == ["link_id"]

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
        names = {role: id_in(cells[role]) or None for role in ("id", "parent", "thread")}
        fields = Fields({**cells, **names})
        site, community = self._place(cells)
        thread, text, author = fields.name("thread"), fields.text("text"), fields.text("author")
        decode = unescape if self._is_from_a_dump else str
        is_removed = _is_set(cells, "removed") or says_removed(text)
        body = None if is_removed or _is_set(cells, "deleted") else unless_deleted(decode(text))
        if self._survey.opens_thread(cells):
            make = partial(site.submission, thread)
            title = unless_deleted(decode(fields.text("title"))) or None
        else:
            parent = None if self._survey.is_top_level(cells) else fields.name("parent")
            make, title = partial(site.comment, fields.name("id"), parent, thread), None
        own_site = fields.name("site") if self._names_sites else site.name
        is_undated = self._is_export and not cells["time"]
        post = make(
            community,
            UNKNOWN_TIME if is_undated else self._survey.times.read(cells["time"]),
            author=pseudonym(author, body, self._pseudonyms, own_site, self._is_export),
            title=title,
            body=body,
            is_notice=_is_set(cells, "is_notice") or is_from_bot(author, body),
            is_removed=is_removed,
            edited_at=self._edited_at(cells),
            retrieved_at=SECOND_HAND if self._is_export else self._saved_at,
            url=cells.get("url"),
        )
        return as_exported(post, own_site, fields) if self._names_sites else post

    def _place(self, cells: Cells) -> tuple[Site, str | None]:
        """A row's site, and its community there."""
        site = self._site_of_all(self._survey) or site_name(cells.get("site", ""))
        is_named = site not in ("", REDDIT)
        forum = cells.get("forum") or ("" if is_named else self.name.partition(".")[0])
        return _checked_place(site or forum, forum)

    def _edited_at(self, cells: Cells) -> int:
        with suppress(UnreadableError):
            if cells.get("edited", "").lower() not in ("", "false"):
                return int(self._survey.times.read(cells["edited"]).timestamp())
        return int(_is_set(cells, "edited"))

    def _opening(self, comment: Post, cells: Cells) -> Post:
        """As much of it as a comment's row tells."""
        fields, when = Fields(dict(cells)), cells.get("thread_created_at")
        site, community = self._place(cells)
        opening = site.submission(
            id_in(cells["thread"]),
            community,
            self._survey.times.read(when) if when else comment.created_at,
            author=pseudonym(
                fields.text("thread_author"), "", self._pseudonyms, comment.site, True
            ),
            title=unless_deleted(fields.text("title")),
            body=fields.text("thread_body"),
            retrieved_at=SECOND_HAND,
        )
        own = {name: cells.get(f"thread_{name}") for name in ("source_id", "url")}
        return as_exported(opening, comment.site, Fields(own)) if self._names_sites else opening


@lru_cache(maxsize=1024)
def _checked_place(site: str, forum: str) -> tuple[Site, str | None]:
    site, forum = ("_".join(n.split()).removeprefix("/").removeprefix("r/") for n in (site, forum))
    fields = Fields({"site": site, "forum": forum})
    community = fields.name("forum") if forum else None
    # Whether ids repeat shows only in other rows, and a later table may be the first to have them.
    return Site(fields.name("site"), numbers_by_thread=True), community


def _is_set(cells: Cells, flag: str) -> bool:
    return cells.get(flag, "").lower() in ("true", "t", "yes", "1", "1.0")
