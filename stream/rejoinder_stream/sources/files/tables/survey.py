"""What a table's row cannot be understood without: how its times are spelled, and its ids."""

import re
from collections.abc import Iterable, Mapping

from rejoinder.domain.post import COMMENT, SUBMISSION, bare_id
from rejoinder_stream.sources.files.tables.times import Times

Cells = Mapping[str, str]  # by role

_NOBODY = ("", "0", "-1", "none", "null", "nan", "na", "n/a", "\\n")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")  # a column with gaps often turns into decimals


class Survey:
    def __init__(self, rows: Iterable[tuple[int, Cells]], has_openings: bool) -> None:
        self._has_openings = has_openings  # whether a row can be an opening post
        self.times = Times()
        self.forums: dict[str, str] = {}  # each one's first spelling
        self.opened: set[str] = set()  # threads with a row for their opening post
        self.titled: dict[str, int] = {}  # the row that stands in for that
        self._clashing: set[str] = set()  # threads with a comment of the same id
        self._lowest_ids: dict[str, str] = {}
        for position, cells in rows:
            self._note(position, cells)
        self.times.require_one_order()
        self._counts_by_thread = len(set(self._lowest_ids.values())) < len(self._lowest_ids)

    def comment(self, id_: str, thread: str) -> str:
        """Its name, which must be the store's only one."""
        return f"{COMMENT}{thread}.{id_}" if self._counts_by_thread else COMMENT + id_

    def opens_thread(self, cells: Cells) -> bool:
        is_root = id_in(cells["parent"]).lower() in _NOBODY
        return self._has_openings and is_root and id_in(cells["id"]) == id_in(cells["thread"])

    def is_top_level(self, cells: Cells) -> bool:
        own, parent, thread = (id_in(cells[role]) for role in ("id", "parent", "thread"))
        if parent == self._lowest_ids.get(thread) == "0":
            return own == parent
        is_thread = parent == thread and thread not in self._clashing
        return cells["parent"].startswith(SUBMISSION) or is_thread or parent.lower() in _NOBODY

    def _note(self, position: int, cells: Cells) -> None:
        self.times.note(cells["time"])
        self.forums.setdefault(cells.get("forum", "").lower(), cells.get("forum", ""))
        own, thread = id_in(cells["id"]), id_in(cells["thread"])
        if self.opens_thread(cells):
            self.opened.add(thread)
        elif own and thread:
            lowest = self._lowest_ids.get(thread, own)
            self._lowest_ids[thread] = min(lowest, own, key=lambda id_: (len(id_), id_))
            if own == thread:
                self._clashing.add(thread)
        if cells.get("thread_created_at"):
            self.titled[thread] = position
        elif cells.get("title"):
            self.titled.setdefault(thread, position)


def id_in(cell: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else bare_id(cell)
