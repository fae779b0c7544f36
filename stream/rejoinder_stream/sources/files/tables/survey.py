"""What a table's row cannot be understood without: how its times are spelled, and its ids."""

import re
from collections.abc import Iterable, Mapping

from rejoinder.domain.post import COMMENT, SUBMISSION, bare_id
from rejoinder_stream.sources.files.tables.times import Times

Cells = Mapping[str, str]  # by role
Thread = tuple[str, str, str]  # with its site and forum, since two may each have a thread 7

_NOBODY = ("", "0", "-1", "none", "null", "nan", "na", "n/a", "\\n")
_REDDITS_LINK = re.compile(r"(https?://(\w+\.)?reddit\.com)?/r/[^/]+/comments/")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")  # a column with gaps often turns into decimals


class Survey:
    def __init__(self, rows: Iterable[tuple[int, Cells]], has_openings: bool) -> None:
        self._has_openings = has_openings  # whether a row can be an opening post
        self.times = Times()
        self.has_reddits_marks = False  # its prefixes, or links to it
        self.opened: set[Thread] = set()  # threads with a row for their opening post
        self.titled: dict[Thread, int] = {}  # the row that stands in for that
        self._clashing: set[Thread] = set()  # threads with a comment of the same id
        self._lowest_ids: dict[Thread, str] = {}
        for position, cells in rows:
            self._note(position, cells)
        self.times.require_one_order()
        self.repeats_ids = len(set(self._lowest_ids.values())) < len(self._lowest_ids)

    def opens_thread(self, cells: Cells) -> bool:
        is_root = id_in(cells["parent"]).lower() in _NOBODY
        return self._has_openings and is_root and id_in(cells["id"]) == id_in(cells["thread"])

    def is_top_level(self, cells: Cells) -> bool:
        own, parent, thread = (id_in(cells[role]) for role in ("id", "parent", "thread"))
        if parent == self._lowest_ids.get(thread_of(cells)) == "0":
            return own == parent
        is_thread = parent == thread and thread_of(cells) not in self._clashing
        return cells["parent"].startswith(SUBMISSION) or is_thread or parent.lower() in _NOBODY

    def _note(self, position: int, cells: Cells) -> None:
        self.times.note(cells["time"])
        self.has_reddits_marks = self.has_reddits_marks or _is_reddits(cells)
        own, thread = id_in(cells["id"]), thread_of(cells)
        if self.opens_thread(cells):
            self.opened.add(thread)
        elif own and thread[-1]:
            lowest = self._lowest_ids.get(thread, own)
            self._lowest_ids[thread] = min(lowest, own, key=lambda id_: (len(id_), id_))
            if own == thread[-1]:
                self._clashing.add(thread)
        if cells.get("thread_created_at") or cells.get("thread_source_id"):
            self.titled[thread] = position
        elif cells.get("title"):
            self.titled.setdefault(thread, position)


def thread_of(cells: Cells) -> Thread:
    return cells.get("site", "").lower(), cells.get("forum", "").lower(), id_in(cells["thread"])


def _is_reddits(cells: Cells) -> bool:
    has_prefix = any(cells[r].startswith((COMMENT, SUBMISSION)) for r in ("id", "parent", "thread"))
    # An opening post's link may lead anywhere.
    is_linked = cells["id"] != cells["thread"] and _REDDITS_LINK.match(cells.get("url", ""))
    return has_prefix or bool(is_linked) or cells.get("forum", "").startswith(("r/", "/r/"))


def id_in(cell: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else bare_id(cell)
