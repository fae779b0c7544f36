"""What a row cannot be understood without: how its table spells times, text and ids."""

from collections.abc import Iterable

from rejoinder.domain.post import COMMENT, SUBMISSION
from rejoinder_stream.sources.files.markup import html_evidence
from rejoinder_stream.sources.files.tables.columns import Cells, Columns
from rejoinder_stream.sources.files.tables.formats import Row
from rejoinder_stream.sources.files.tables.openings import Openings
from rejoinder_stream.sources.files.tables.structure import Thread, id_in, is_nobody, thread_of
from rejoinder_stream.sources.files.tables.times import Times

_ROWS_SAMPLED = 10_000


class Survey:
    """Made from rows that `Structure` has completed."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.times = Times()
        self.is_reddits = False  # by its columns, Reddit's prefixes, or links to it
        self.roles: set[str] = set()  # those that its columns have
        self.named: set[str] = set()  # those that `--column` found
        self.comment_columns: Columns | None = None
        self.forums: dict[Thread, str] = {}  # as spelled, for every thread
        self.openings = Openings()
        self.titled: dict[Thread, int] = {}  # the row that stands in for an opening post
        self._lowest_ids: dict[Thread, str] = {}
        self._html_evidence = 0
        self._sampled = 0
        self._cited: set[str] = set()  # the parents of the first rows
        self._seen: set[str] = set()
        for row in rows:
            self._note(row)
        self.openings.settle()
        self.times.require_one_order()
        self.is_html = self._html_evidence > 0
        self.repeats_ids = len(set(self._lowest_ids.values())) < len(self._lowest_ids)
        self.lacks_parents = 1 < len(self._cited) > 10 * len(self._cited & self._seen)

    def is_top_level(self, cells: Cells) -> bool:
        own, parent, thread = id_in(cells["id"]), id_in(cells["parent"]), thread_of(cells)
        if parent == self._lowest_ids.get(thread) == "0" != self.openings.ids.get(thread):
            return own == parent
        if cells["parent"].startswith((COMMENT, SUBMISSION)):
            return cells["parent"].startswith(SUBMISSION)
        return is_nobody(parent) or self.openings.is_opening(parent, thread)

    def _note(self, row: Row) -> None:
        cells = row.cells
        own, thread = id_in(cells["id"]), thread_of(cells)
        self.times.note(cells["time"])
        self.times.note(cells.get("thread_created_at", ""))
        self.is_reddits = self.is_reddits or _is_reddits(row)
        self.roles.update(role for role in ("author", "time", "title") if role in row.columns)
        self.named |= row.columns.named
        self.forums.setdefault(thread, cells.get("forum", ""))
        self._html_evidence += html_evidence(cells.get("text", ""))
        self.openings.note(row)
        if own and thread[-1] and not cells["opens"]:
            self.comment_columns = self.comment_columns or row.columns
            if not cells.get("is_made_up"):
                lowest = self._lowest_ids.get(thread, own)
                self._lowest_ids[thread] = min(lowest, own, key=lambda id_: (len(id_), id_))
        if cells.get("thread_source_id") or (
            row.columns.is_export and cells.get("thread_created_at")
        ):
            self.titled[thread] = row.position
        elif cells.get("title"):
            self.titled.setdefault(thread, row.position)

        self._sampled += 1
        if self._sampled <= _ROWS_SAMPLED and not self.is_top_level(cells):
            self._cited.add(id_in(cells["parent"]))
        if self._sampled <= _ROWS_SAMPLED or own in self._cited:
            self._seen.add(own)


def _is_reddits(row: Row) -> bool:
    cells = row.cells
    has_prefix = any(cells[r].startswith((COMMENT, SUBMISSION)) for r in ("id", "parent", "thread"))
    has_marks = (
        has_prefix or "is_linked" in cells or cells.get("forum", "").startswith(("r/", "/r/"))
    )
    return "site" not in cells and (row.columns.is_reddits or has_marks)
