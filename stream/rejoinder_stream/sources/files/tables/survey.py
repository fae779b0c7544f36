"""What a row cannot be understood without: how its table spells times, text and ids."""

from collections.abc import Callable, Iterator

from rejoinder.domain.post import COMMENT, SUBMISSION
from rejoinder_stream.sources.files.markup import html_evidence
from rejoinder_stream.sources.files.tables.columns import Columns
from rejoinder_stream.sources.files.tables.rows import Row
from rejoinder_stream.sources.files.tables.structure import Structure
from rejoinder_stream.sources.files.tables.threads import Thread, settle_openings
from rejoinder_stream.sources.files.tables.times import Times

Rows = Callable[[], Iterator[Row]]  # reads a table anew
ThreadKey = tuple[str, str, str]  # with its site and forum, since two may each have a thread 7

_ROWS_SAMPLED = 10_000


class Survey:
    """Reads a table through, and raises `UnreadableError` if it cannot be understood."""

    def __init__(self, rows: Rows, table_name: str, is_uniform: bool) -> None:
        self.times = Times()
        self.threads: dict[ThreadKey, Thread] = {}
        self.is_reddits = False  # by its columns, Reddit's prefixes, or links to it
        self.roles: set[str] = set()  # those that its columns have
        self.named: set[str] = set()  # those that `--column` found
        self.comment_columns: Columns | None = None
        self._rows = rows
        self._structure = Structure(
            (row for row in self._linked_rows() if not row.fault), table_name, is_uniform
        )
        html, cited, seen = 0, set[str](), set[str]()
        for number, row in enumerate(row for row in self.rows() if not row.fault):
            thread = self._note(row)
            html += html_evidence(row["text"])
            if number < _ROWS_SAMPLED and not thread.is_top_level(row):
                cited.add(row.parent)
            if number < _ROWS_SAMPLED or row.id in cited:
                seen.add(row.id)
        settle_openings(self.threads.values())
        self.times.require_one_order()
        lowest_ids = [thread.lowest_id for thread in self.threads.values() if thread.lowest_id]
        self.repeats_ids = len(set(lowest_ids)) < len(lowest_ids)
        self.is_html = html > 0
        self.lacks_parents = 1 < len(cited) > 10 * len(cited & seen)

    def rows(self) -> Iterator[Row]:
        """Yields the rows anew, each with its id, parent and thread filled in."""
        for row in self._linked_rows():
            self._structure.complete(row)
            yield row

    def _linked_rows(self) -> Iterator[Row]:
        for row in self._rows():
            row.read_links()
            yield row

    def _note(self, row: Row) -> Thread:
        self.times.note(row["time"])
        self.times.note(row["thread_created_at"])
        self.is_reddits = self.is_reddits or _is_reddits(row)
        self.roles.update(role for role in ("author", "time", "title") if role in row.columns)
        self.named |= row.columns.named
        if not (self.comment_columns or row.opens) and row.id and row.thread:
            self.comment_columns = row.columns
        if (key := thread_key(row)) not in self.threads:
            self.threads[key] = Thread(row["forum"])
        self.threads[key].note(row)
        return self.threads[key]


def thread_key(row: Row) -> ThreadKey:
    return row["site"].lower(), row["forum"].lower(), row.thread


def _is_reddits(row: Row) -> bool:
    has_prefix = any(row[r].startswith((COMMENT, SUBMISSION)) for r in ("id", "parent", "thread"))
    has_marks = has_prefix or row.is_linked or row["forum"].startswith(("r/", "/r/"))
    return "site" not in row and (row.columns.is_reddits or has_marks)
