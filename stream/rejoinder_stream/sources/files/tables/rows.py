"""A table's row, and what it tells by itself of its place in a discussion."""

import re

from rejoinder.domain.post import SUBMISSION, bare_id
from rejoinder_stream.sources.files.links import as_id, reddit_link
from rejoinder_stream.sources.files.tables.columns import Cells, Columns

SMALL_NUMBER = re.compile(r"\d{1,3}")  # which a thread and a comment may share by chance

_NOBODY = ("", "0", "-1", "none", "null", "nan", "na", "<na>", "n/a", "#n/a", "\\n", "root")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_PLACE = re.compile(r"\d++(?:[._/-]\d++)*+")
_OPENING_KINDS = ("submission", "story", "t3", "op", "topic")


class Row(Cells):
    """Holds the cells by role. One that the row lacks reads as empty."""

    fault: str | None = None  # why it cannot be read
    opens = False  # it is an opening post, unless the table as a whole shows otherwise
    may_be_chance = False  # it opens only by having its thread's id, and that is a small number
    is_held = False  # a JSON record holds it as a comment, whatever its id
    is_linked = False  # a link to Reddit gave its thread
    is_implied = False  # other records gave its thread
    is_numbered = False  # its id is its number in the thread
    is_made_up = False  # its id is not the site's
    has_made_up_parent = False

    def __init__(
        self, columns: Columns, cells: Cells, position: int = 0, progress: float = 1.0
    ) -> None:
        super().__init__(cells)
        self.columns, self.position, self.progress = columns, position, progress

    @classmethod
    def faulty(cls, cause: object, position: int, progress: float = 1.0) -> "Row":
        row = cls(Columns((), {}), {}, position, progress)
        row.fault = str(cause)
        return row

    def __missing__(self, role: str) -> str:
        return ""

    @property
    def id(self) -> str:
        return id_in(self["id"])

    @property
    def parent(self) -> str:
        return id_in(self["parent"])

    @property
    def thread(self) -> str:
        return id_in(self["thread"])

    @property
    def is_root(self) -> bool:
        return is_nobody(self["parent"])

    @property
    def has_opening_kind(self) -> bool:
        kind = self["kind"].lower()
        is_post = kind == "post" and not self["thread"]
        return is_post or kind in _OPENING_KINDS or self["id"].startswith(SUBMISSION)

    @property
    def is_called_comment(self) -> bool:
        return self.is_held or self["kind"].lower() in ("comment", "reply")

    def read_links(self) -> None:
        """Fills in what its addresses tell of its thread, and Reddit's also of its id and forum."""
        if self.columns.is_export:
            return
        if not (_PLACE.fullmatch(self["path"]) or self["path"].endswith(f".{self.id}")):
            self.pop("path", None)  # it is a file's or a page's
        link = reddit_link(self["thread"])
        if not link and (link := reddit_link(self["url"] or self["thread_url"])):
            # An opening post's link may lead anywhere.
            is_comment = self.columns.is_of_comments or "parent" in self or "path" in self
            is_opening = self.has_opening_kind or ("title" in self and not is_comment)
            expected = self.thread or (self.id if is_opening else "")
            link = link if link.comment == self.id or expected in ("", link.thread) else None
        if link:
            self.is_linked = True
            self.update(thread=link.thread, forum=self["forum"] or link.subreddit)
            if link.comment and not self.id:
                self["id"] = link.comment
        elif named := self.get("thread", self["thread_url"]):
            self["thread"] = as_id(named)


def without_decimals(cell: str) -> str:
    """Gives 7 for 7.0, since a column of whole numbers with gaps often turns into decimals."""
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell


def id_in(cell: str) -> str:
    return bare_id(without_decimals(cell))


def is_nobody(cell: str) -> bool:
    return id_in(cell).lower() in _NOBODY
