"""Which row opens each thread, where that shows only in the table as a whole."""

from collections import Counter

from rejoinder_stream.sources.files.tables.formats import Row
from rejoinder_stream.sources.files.tables.structure import (
    BY_ID,
    Thread,
    id_in,
    is_headed,
    is_nobody,
    thread_of,
)

_THREADS_THAT_SHOW_A_RULE = 3
_DIGITS_EQUAL_BY_CHANCE = 3


class Openings:
    """Is shown every completed row, and then settles what single rows left in doubt."""

    def __init__(self) -> None:
        self.ids: dict[Thread, str] = {}  # of each opening post that has a row
        self.titles: dict[Thread, str] = {}  # of those posts
        self.with_text: set[Thread] = set()
        self._threads: set[Thread] = set()
        self._by_id: set[Thread] = set()
        self._clashing: set[Thread] = set()  # with a comment whose id is the thread's
        self._overruled: set[tuple[Thread, str]] = set()
        self._headed: dict[Thread, tuple[str, str]] = {}  # the first titled root's id and title
        self._answers: Counter[Thread] = Counter()  # to that root
        self._named_as_parent: set[Thread] = set()
        self._rows: Counter[str] = Counter()

    def note(self, row: Row) -> None:
        cells = row.cells
        own, thread = id_in(cells["id"]), thread_of(cells)
        self._threads.add(thread)
        if cells["opens"]:
            self.ids[thread] = own
            self.titles[thread] = cells.get("title") or self.titles.get(thread, "")
            if "text" in cells:
                self.with_text.add(thread)
            if cells["opens"] == BY_ID and own.isdecimal() and len(own) <= _DIGITS_EQUAL_BY_CHANCE:
                self._by_id.add(thread)
            return
        if own == thread[-1]:
            self._clashing.add(thread)
        is_root, has_heading = is_nobody(cells["parent"]), is_headed(row.columns, cells)
        self._rows["headed" if has_heading else "plain"] += 1
        self._rows["roots"] += is_root
        if (parent := id_in(cells["parent"])) == thread[-1]:
            self._named_as_parent.add(thread)
        if not is_root:
            self._answers[thread] += parent == self._headed.get(thread, ("",))[0]
        elif has_heading:
            roots = (self._headed.get(thread) or (own, cells["title"]), (own, cells["title"]))
            self._headed[thread] = min(roots, key=lambda root: (len(root[0]), root[0]))

    def settle(self) -> None:
        # Comments and threads may be numbered apart, and then comment 1 is in thread 1 by chance.
        if 2 * len(self.ids) < len(self._threads):
            has_own_titles = self._rows["headed"] < self._rows["plain"]
            for thread in [t for t in self._by_id if not (has_own_titles and self.titles[t])]:
                self._overruled.add((thread, self.ids.pop(thread)))
                self._clashing.add(thread)
        if self._titled_roots_open():
            for thread in self._headed.keys() - self.ids.keys() - self._by_id:
                self.ids[thread], self.titles[thread] = self._headed[thread]
                self._overruled.add((thread, self.ids[thread]))
                self.with_text.add(thread)

    def opens(self, row: Row) -> bool:
        is_overruled = (thread_of(row.cells), id_in(row.cells["id"])) in self._overruled
        return bool(row.cells["opens"]) != is_overruled

    def is_opening(self, id_: str, thread: Thread) -> bool:
        """Whether a parent of this id is the thread's opening post."""
        return thread not in self._clashing if id_ == thread[-1] else id_ == self.ids.get(thread)

    def _titled_roots_open(self) -> bool:
        """They do if few other rows have titles, or if each is the one root of a whole thread."""
        rows, openings = self._rows, len(self._headed)
        if rows["headed"] - openings < rows["plain"]:
            return True
        # Top-level comments would name the thread as their parent too, or stand side by side.
        is_set_apart = (self._named_as_parent - self._clashing) & self._headed.keys()
        forks = sum(answers > 1 for answers in self._answers.values())
        is_telling = bool(is_set_apart) or forks >= _THREADS_THAT_SHOW_A_RULE
        return is_telling and rows["roots"] == openings and not self._overruled
