"""A table of comments or of opening posts, from any forum or from `rejoinder export`."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache, partial

from rejoinder.domain.post import REDDIT, Post, Site, site_name
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.spreadsheets import unguarded
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.dumps import FilePath, RecordFile
from rejoinder_stream.sources.files.tables.columns import GivenColumns
from rejoinder_stream.sources.files.tables.formats import Format, Row, csv_rows
from rejoinder_stream.sources.files.tables.nested import json_rows
from rejoinder_stream.sources.files.tables.posts import Place, PostBuilder, names_sites
from rejoinder_stream.sources.files.tables.structure import (
    Structure,
    Thread,
    thread_of,
    with_links_read,
)
from rejoinder_stream.sources.files.tables.survey import Survey
from rejoinder_stream.sources.source import Entry

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(NAME|NOME?|¿NOMBRE|NAAM)\?|#(VALUE|WERT|ERROR)!")
_LOSSES = {
    "author": "speakers cannot be told apart",
    "time": "its comments are kept out of trends",
    "title": "there will be no stances",
}
_NOT_REDDITS = (
    "it is marked as Reddit's, but its threads share comment ids; name its forum with --site"
)

log = logging.getLogger(__name__)


class Table(RecordFile):
    def __init__(
        self,
        path: FilePath,
        rows: Format,
        pseudonyms: Pseudonyms,
        site: Site | None,
        columns: GivenColumns,
        sheet: str | None = None,
    ) -> None:
        super().__init__(path)
        self._format = rows
        self._pseudonyms = pseudonyms
        self._given_site = site
        self._given_columns = columns
        self._stem = self.name.partition(".")[0]
        # For threads whose opening post and comments are in two tables.
        self._shared_places: dict[Thread, list[Callable[[], Place]]] = defaultdict(list)
        self._titles: dict[Thread, str] = {}
        if sheet:
            self.name, self.full_name = f"{self.name} ({sheet})", f"{self.full_name} ({sheet})"

    @property
    def identity(self) -> str:
        given = (f" {role}={name}" for role, name in sorted(self._given_columns.items()))
        # Its rows are not the lines by which a dump's reader counts.
        return super().identity + " rows" * (self._format is json_rows) + "".join(given)

    @property
    def guessed_sites(self) -> set[str]:
        """The sites that are named only after the file or a forum, without the suffix."""
        try:
            forums = () if self._site_of_all(self.survey) else self.survey.forums.items()
        except UnreadableError:  # reading it will say so
            return set()
        return {Site(forum or self._stem).name for (site, *_), forum in forums if not site}

    def check(self) -> Survey:
        """Reads the whole table once, and raises if it cannot be understood."""
        return self.survey

    @cached_property
    def survey(self) -> Survey:
        survey = Survey(row for row in self._completed_rows() if not row.fault)
        is_export = survey.comment_columns and survey.comment_columns.is_export
        if survey.repeats_ids and not is_export and self._site_of_all(survey) == REDDIT:
            raise UnreadableError(_NOT_REDDITS)
        return survey

    def read(self, after: int = 0) -> Iterator[Entry]:
        try:
            self.check()
        except UnreadableError as error:
            yield self.rejection(1, error)
            return
        for row in self._completed_rows():
            if row.position > after:
                try:
                    posts = self._posts(row)
                except UnreadableError as error:
                    yield self.rejection(row.position, error, row.progress)
                    continue
                for post in posts:
                    # A checkpoint must not pass the row before its last post.
                    yield Entry(post, row.position - (post is not posts[-1]), row.progress)

    def take_openings_from(self, others: Sequence["Table"]) -> None:
        """Has tables of opening posts put each where this table's comments on it are."""
        offered = defaultdict(list)
        for other in sorted(others, key=self._likeness, reverse=True):
            for theirs in other.survey.openings.ids:
                offered[theirs[-1]].append((other, theirs))
        own, companions = self.survey.openings, set()
        for thread, forum in self.survey.forums.items():
            for other, theirs in offered[thread[-1]] if not own.titles.get(thread) else ():
                if all(a == b for a, b in zip(thread, theirs, strict=True) if a and b):
                    companions.add(other)
                    places = other._shared_places[theirs]  # with none, its row gives no post
                    if self._site_of_all(self.survey):  # so the forum is no part of any id
                        forum = forum or other.survey.forums[theirs]
                    self._shared_places[thread] = [partial(self._place, thread[0], forum)]
                    if thread in own.ids:  # it has the post, and lacks only the title
                        self._titles[thread] = other.survey.openings.titles[theirs]
                    else:
                        places += self._shared_places[thread]
                    break
        self.companions = list(companions)

    def warn_of_losses(self) -> None:
        if not (columns := self.survey.comment_columns):
            return
        roles = self.survey.roles | ({"title"} if self.companions else set())
        for role, loss in _LOSSES.items():
            if role not in roles and self._given_columns.get(role) != "":
                log.warning(
                    "%s has no column for the %s, so %s. If it has one, give --column %s=NAME.",
                    *(self.name, role, loss, role),
                )
        if self.survey.lacks_parents and "parent" in columns and "id" in columns:
            log.warning(
                "In %s, almost no %s is any row's %s. Unless the table is a sample, name the "
                "column that replies refer to with --column id=NAME.",
                *(self.name, columns.name_of("parent"), columns.name_of("id")),
            )

    def _likeness(self, other: "Table") -> float:
        return SequenceMatcher(None, self.full_name, other.full_name, autojunk=False).ratio()

    def _rows(self) -> Iterator[Row]:
        for row in self._format(self, self._given_columns):
            if not row.columns.is_export:
                with_links_read(row.columns, row.cells)
            elif self._format is csv_rows:
                row.cells.update({role: unguarded(c).strip() for role, c in row.cells.items()})
            yield row

    @cached_property
    def _structure(self) -> Structure:
        rows = (row for row in self._rows() if not row.fault)
        return Structure(rows, self._stem, is_uniform=self._format is not json_rows)

    @cached_property
    def _builder(self) -> PostBuilder:
        return PostBuilder(self.survey, self._pseudonyms, self.saved_at)

    def _completed_rows(self) -> Iterator[Row]:
        completed = self._structure.completed
        for row in self._rows():
            yield row if row.fault else row._replace(cells=completed(row.columns, row.cells))

    def _posts(self, row: Row) -> list[Post]:
        """A row's own post comes last, after any opening post that its title stands in for."""
        if row.fault:
            raise UnreadableError(row.fault)
        cells, thread = row.cells, thread_of(row.cells)
        for role in ("id", "parent", "thread", "time", "text"):
            for harm, pattern in (("overwritten", _FORMULA_ERROR), ("rounded", _ROUNDED)):
                if pattern.fullmatch(cells.get(role, "")):
                    raise UnreadableError(
                        f"a spreadsheet has {harm} the {role}; save that column as text"
                    )
        if cells.get("is_numbered") and not (cells["id"].isascii() and cells["id"].isdecimal()):
            raise UnreadableError("the post's number is not a whole number")
        shared = self._shared_places.get(thread, [partial(self._place_of, row)])
        places, openings = dict.fromkeys(place() for place in shared), self.survey.openings
        if openings.opens(row):
            if "text" not in cells and thread in openings.with_text:
                return []  # a mere heading
            cells["title"] = cells.get("title") or self._titles.get(thread, "")
            return [self._builder.submission(row, place) for place in places]
        (place,) = places
        comment = self._builder.comment(row, place)
        if thread in openings.ids or self.survey.titled.get(thread) != row.position:
            return [comment]
        return [self._builder.stand_in(row, place, comment.created_at), comment]

    def _site_of_all(self, survey: Survey) -> str | None:
        """The site of every row, where the user or the table as a whole names one."""
        if self._given_site:
            return self._given_site.name
        return REDDIT if survey.is_reddits else None

    def _place_of(self, row: Row) -> Place:
        forum = row.cells.get("forum", "")
        if names_sites(row):
            return _checked_place(REDDIT, forum or self._stem)  # which leaves ids as they stand
        return self._place(row.cells.get("site", ""), forum)

    def _place(self, site: str, forum: str) -> Place:
        site = self._site_of_all(self.survey) or site_name(site)
        if site:
            return _checked_place(site, forum or (self._stem if site == REDDIT else ""))
        guess = (forum or self._stem) + self.site_suffix
        return _checked_place(guess, forum or guess)


@lru_cache(maxsize=1024)
def _checked_place(site: str, forum: str) -> Place:
    site, forum = ("_".join(n.split()).removeprefix("/").removeprefix("r/") for n in (site, forum))
    fields = Fields({"site": site, "forum": forum})
    community = fields.name("forum") if forum else None
    # Whether ids repeat shows only in other rows, and a later table may be the first to have them.
    return Place(Site(fields.name("site"), numbers_by_thread=True), community)
