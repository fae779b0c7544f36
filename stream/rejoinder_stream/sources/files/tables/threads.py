"""What the rows of a thread show together, and above all which of them opens it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from rejoinder.domain.post import COMMENT, SUBMISSION
from rejoinder_stream.sources.files.tables.rows import Row

REPLY_MARK = re.compile(r"\A((re|aw|antw|sv)\s?:\s*)+", re.IGNORECASE)

_THREADS_THAT_SHOW_A_RULE = 3


@dataclass(slots=True)
class Thread:
    forum: str  # as it is first spelled
    opening: str | None = None  # the id of its opening post, if that has a row
    title: str = ""  # of that post
    has_text: bool = False  # so that a row with only the title is a mere heading
    stand_in: int | None = None  # the position of the row that tells most of the opening post
    lowest_id: str = ""  # of its comments
    # The rest is what `settle_openings` goes by.
    may_be_chance: bool = False
    overruled: str | None = None  # the id of a row that is not what it seemed by itself
    clashes: bool = False  # a comment has the thread's id
    is_named_as_parent: bool = False
    titled_root: tuple[str, str] | None = None  # the id and title of the first
    answers: int = 0  # to that root
    roots: int = 0
    titled: int = 0
    untitled: int = 0

    def note(self, row: Row) -> None:
        """Takes in one of its rows, which `Structure` has completed."""
        own, parent, title = row.id, row.parent, row["title"]
        if row["thread_source_id"] or (row.columns.is_export and row["thread_created_at"]):
            self.stand_in = row.position
        elif title:
            self.stand_in = self.stand_in or row.position
        if row.opens:
            self.opening, self.title = own, title or self.title
            self.has_text |= "text" in row
            self.may_be_chance |= row.may_be_chance
            return
        if own and row.thread and not row.is_made_up:
            self.lowest_id = min(self.lowest_id or own, own, key=_as_number)
        self.clashes |= own == row.thread
        self.is_named_as_parent |= parent == row.thread
        is_root, is_titled, first = row.is_root, _has_own_title(row), self.titled_root
        self.roots += is_root
        self.titled += is_titled
        self.untitled += not is_titled
        if first and not is_root:
            self.answers += parent == first[0]
        elif is_root and is_titled and (not first or _as_number(own) < _as_number(first[0])):
            self.titled_root = own, title

    def is_opened_by(self, row: Row) -> bool:
        return row.opens != (row.id == self.overruled)

    def is_top_level(self, row: Row) -> bool:
        """Whether the comment answers the opening post."""
        parent = row.parent
        if parent == self.lowest_id == "0" != self.opening:  # so 0 is a comment, and not nobody
            return row.id == parent
        if row["parent"].startswith((COMMENT, SUBMISSION)):
            return row["parent"].startswith(SUBMISSION)
        return row.is_root or (not self.clashes if parent == row.thread else parent == self.opening)


def settle_openings(threads: Collection[Thread]) -> None:
    """Overrules what single rows seemed to be, where the table as a whole shows otherwise."""
    titled_less_untitled = sum(thread.titled - thread.untitled for thread in threads)
    # Comments and threads may be numbered apart, and then comment 1 is in thread 1 by chance.
    if 2 * sum(thread.opening is not None for thread in threads) < len(threads):
        for thread in threads:
            if thread.may_be_chance and not (thread.title and titled_less_untitled < 0):
                thread.overruled, thread.opening, thread.clashes = thread.opening, None, True
    # Titled roots open their threads if few other rows have titles.
    candidates = sum(thread.titled_root is not None for thread in threads)
    if titled_less_untitled < candidates or _all_hang_from_titled_roots(threads):
        for thread in threads:
            if thread.titled_root and thread.opening is None and not thread.may_be_chance:
                thread.opening, thread.title = thread.titled_root
                thread.overruled, thread.has_text = thread.opening, True


def _all_hang_from_titled_roots(threads: Collection[Thread]) -> bool:
    if any(t.overruled or t.roots != bool(t.titled_root) for t in threads):
        return False
    # Top-level comments would name the thread as their parent too, or stand side by side.
    is_set_apart = any(t.titled_root and t.is_named_as_parent and not t.clashes for t in threads)
    return is_set_apart or sum(t.answers > 1 for t in threads) >= _THREADS_THAT_SHOW_A_RULE


def _has_own_title(row: Row) -> bool:
    """Whether the row has a title that may be its own, and nothing says that it is a comment."""
    columns = row.columns
    is_comment = columns.is_of_comments or columns.is_export or row.is_called_comment
    # On Reddit, an opening post's id is always its thread's.
    is_placed = columns.is_reddits or row.is_linked or row.is_numbered or row.is_implied
    has_title = "title" in columns and bool(row["title"]) and not REPLY_MARK.match(row["title"])
    return has_title and not (is_comment or is_placed)


def _as_number(id_: str) -> tuple[int, str]:
    return len(id_), id_
