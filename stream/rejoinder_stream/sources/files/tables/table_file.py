"""A saved table as a source, from any forum or from `rejoinder export`."""

import logging
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePath

from rejoinder.domain.post import Rejection, Site
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.dumps import DamagedError, RecordFile
from rejoinder_stream.sources.files.tables.columns import GivenColumns
from rejoinder_stream.sources.files.tables.formats import Format
from rejoinder_stream.sources.files.tables.nested import json_rows
from rejoinder_stream.sources.files.tables.rows import Row
from rejoinder_stream.sources.files.tables.table import Table
from rejoinder_stream.sources.source import Entry

_LOSSES = {
    "author": "speakers cannot be told apart",
    "time": "its comments are kept out of trends",
    "title": "there will be no stances",
}

log = logging.getLogger(__name__)


class TableFile(Table):
    def __init__(
        self,
        file: RecordFile,
        format_: Format,
        pseudonyms: Pseudonyms,
        site: Site | None,
        columns: GivenColumns,
        sheet: str | None = None,
    ) -> None:
        is_json, part = format_ is json_rows, f" ({sheet})" if sheet else ""
        forum = file.name.partition(".")[0]
        super().__init__(self._saved_rows, forum, pseudonyms, site, file.saved_at, not is_json)
        self._file, self._format, self._columns = file, format_, columns
        self.name, self.full_name, self.size = file.name + part, file.full_name + part, file.size
        given = "".join(f" {role}={name}" for role, name in sorted(columns.items()))
        # JSON's rows are not the lines by which a dump's reader counts.
        self.identity = f"{self.full_name} {file.stamp}{' rows' * is_json}{given}"

    def read(self, after: int = 0) -> Iterator[Entry]:
        """Yields each row's posts, or one rejection for a table that cannot be understood."""
        try:
            rows = self.survey.rows()
        except UnreadableError as error:
            yield Entry(Rejection(self.full_name, 1, str(error)), 1, 1.0)
            return
        for row in (row for row in rows if row.position > after):
            position, progress = row.position, row.progress
            try:
                posts = self.posts(row)
            except UnreadableError as error:
                yield Entry(Rejection(self.full_name, position, str(error)), position, progress)
                continue
            # A checkpoint must not pass the row before its last post.
            yield from (Entry(post, position - (post is not posts[-1]), progress) for post in posts)

    def warn_of_losses(self) -> None:
        """Says what a table of comments lacks, and how to name the column if it is there."""
        if not (columns := self.survey.comment_columns):
            return
        roles = self.survey.roles | ({"title"} if self.companions else set())
        for role, loss in _LOSSES.items():
            if role not in roles and self._columns.get(role) != "":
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

    def _saved_rows(self) -> Iterator[Row]:
        position = 0
        try:
            for row in self._format(self._file, self._columns):
                position = row.position
                yield row
        except DamagedError as error:
            yield Row.faulty(error, position + 1)


def join_openings(tables: Sequence[TableFile], site: Site | None) -> None:
    """Has a table of opening posts serve the comments in its folder, or if there are none, all."""
    folders = {table: PurePath(table.full_name).parent for table in tables}
    comments = [table for table in tables if table.survey.comment_columns]
    with_comments = {folders[table] for table in comments}
    for table in comments:
        others = set() if site or table.survey.is_reddits else with_comments - {folders[table]}
        likeness = {
            each: SequenceMatcher(None, table.full_name, each.full_name, autojunk=False).ratio()
            for each in tables
            if not each.survey.comment_columns and folders[each] not in others
        }
        table.take_openings_from(sorted(likeness, key=likeness.__getitem__, reverse=True))
