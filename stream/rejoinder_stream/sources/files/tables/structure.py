"""Gives every row an id, a parent and a thread, where its table only implies them."""

import re
from collections import Counter
from collections.abc import Iterable

from rejoinder.domain.post import SUBMISSION
from rejoinder_stream.sources.files.links import as_id
from rejoinder_stream.sources.files.tables.columns import Columns
from rejoinder_stream.sources.files.tables.rows import SMALL_NUMBER, Row, id_in, is_nobody
from rejoinder_stream.sources.files.tables.threads import REPLY_MARK

# An id in mixed case is random, as YouTube's are, so only a dot can part it.
_PATH = re.compile(r"(.+)\.([^.]+)|([^A-Z]+|[^a-z]+)[_/-]([^_/-]+)")


class Structure:
    """Learns from a pass over the rows how they hang together, or refuses the table."""

    def __init__(self, rows: Iterable[Row], table_name: str, is_uniform: bool) -> None:
        """`is_uniform` says that all rows have the same columns, so one row may tell enough."""
        self._is_uniform = is_uniform
        self._comment_columns: Columns | None = None
        self._roles: set[str] = set()  # those that comments have
        self._openings: Counter[str] = Counter()  # of those with no parent's cell, by name
        # These are kept only of rows that lack a parent or have a number.
        self._ids: set[str] = set()
        self._numbers: set[str] = set()
        self._cited: set[str] = set()
        # And these only of rows that lack a thread.
        self._pages: Counter[str] = Counter()
        self._parents: dict[str, str] = {}
        self._roots: dict[str, tuple[bool, str]] = {}  # whether it surely opens; its title
        self._threads: dict[str, str] = {}
        self._titled: Counter[bool] = Counter()  # comments, by whether they have a title but "Re:"

        row = None
        for row in rows:
            self._note(row)
            if is_uniform and _is_explicit(row.columns) and self._comment_columns:
                break
        if row is not None:
            self._require_enough(row.columns)
        self._cites_numbers = len(self._cited & self._numbers) >= len(self._cited & self._ids)
        # An address that rows share is their thread's, and not their own.
        is_shared = "" not in self._pages and len(self._pages) < self._pages.total()
        self._is_by_page = is_shared and self._comment_columns is not None
        self._place_roots(table_name)

    def complete(self, row: Row) -> None:
        """Fills in the row's id, parent and thread, and marks how it came by them."""
        own, row.opens = row.id, _opens(row)
        if row.opens and own == row.thread and "parent" in row.columns:
            row.may_be_chance = bool(SMALL_NUMBER.fullmatch(own)) and not _is_called_opening(row)

        if "parent" not in row:
            # In JSON, a comment at top level may simply lack the key.
            if not row.opens and ("parent" not in self._roles or "path" in row):
                row["id"], row["parent"], row.is_made_up = _read_path(row)
                row.has_made_up_parent = row.is_made_up
        elif "number" in row and self._cites_numbers:
            number = id_in(row["number"])
            row.update(source_id=own or number, id=number, parent=row.parent * (row.parent != "1"))
            row.is_numbered, row.opens, row.may_be_chance = True, number == "1", False

        if "thread" not in row and self._is_by_page:
            row["thread"] = as_id(_page(row))
        elif "thread" not in row and own in self._parents:
            row["thread"], row.is_implied = self._thread_above(own), True
            row.opens = own in self._roots and row["thread"] == own
        elif row.opens and not row["thread"]:
            row["thread"] = own or as_id(_page(row))

    def _note(self, row: Row) -> None:
        row.columns.require_no_rivals()
        own, parent, opens = row.id, row["parent"], _opens(row)
        if not opens:
            self._comment_columns = self._comment_columns or row.columns
            self._roles |= row.keys()
        elif "parent" not in row:
            self._openings[own or row["thread"] or _page(row)] += 1
        if "parent" not in row or "number" in row:
            self._ids.add(own)
        if "number" in row:
            self._numbers.add(id_in(row["number"]))
            self._cited.add(row.parent)
        if "thread" in row or not own:
            return

        if "parent" not in row and not opens and (self._is_uniform or "path" in row):
            named, above, _ = _read_path(row)
            parent = above if named == own else ""  # otherwise it is no row's id
        self._pages[_page(row)] += 1
        self._parents[own] = id_in(parent)
        if is_nobody(parent):
            self._roots[own] = opens, row["title"]
        elif parent.startswith(SUBMISSION):
            self._threads[own] = id_in(parent)
        if row["title"] and row.columns.is_of_comments:
            self._titled[True] += 1
        elif not (is_nobody(parent) or row.columns.is_of_comments):
            self._titled[_is_subject(row["title"])] += 1

    def _place_roots(self, table_name: str) -> None:
        """Has each row without a parent open a thread, or else join the one that it names."""
        titles_open = self._titled[True] < max(self._titled[False], 1)
        opened = {}
        for root, (opens, title) in self._roots.items():
            if opens or (titles_open and _is_subject(title)):
                self._threads[root] = opened[title] = root
        for root, (_, title) in self._roots.items():
            subject = REPLY_MARK.sub("", title)
            named = opened.get(subject) if subject != title else None
            self._threads.setdefault(root, named or as_id(subject or table_name))

    def _thread_above(self, own: str) -> str:
        """Climbs the parents. What the top one answers, if it is in no row, is the thread."""
        climbed = set()
        while own in self._parents and own not in self._threads and own not in climbed:
            climbed.add(own)
            own = self._parents[own]
        thread = self._threads.get(own, own)
        self._threads |= dict.fromkeys(climbed, thread)
        return thread

    def _require_enough(self, last: Columns) -> None:
        if not self._comment_columns:
            if 2 * len(self._openings) < self._openings.total():
                raise last.lacking(["id", "parent"])  # comments, each under its thread's title
            return
        has_paths = any(above in self._ids for above, _ in map(_split, self._ids) if above)
        implied = {"id", "parent"} if "path" in self._roles else set()
        implied |= {"parent"} if has_paths else set()
        implied |= {"id"} if "number" in self._roles else set()
        if missing := [r for r in ("id", "parent", "text") if r not in self._roles | implied]:
            raise self._comment_columns.lacking(missing)


def _opens(row: Row) -> bool:
    """Whether the row, taken alone, is an opening post."""
    if not row.is_root:
        return False
    if _is_called_opening(row):
        return True
    if row.is_called_comment or (row.columns.is_of_comments and (row.id or "id" not in row)):
        return False
    if row.id and row.thread:
        return row.id == row.thread
    return bool(row["title"]) and ("thread" in row or "parent" not in row)


def _is_subject(title: str) -> bool:
    return bool(title) and not REPLY_MARK.match(title)


def _is_called_opening(row: Row) -> bool:
    return row.columns.is_of_submissions or row.has_opening_kind


def _read_path(row: Row) -> tuple[str, str, bool]:
    """Gives the id, the parent, and whether the id is made up.

    A path is a comment's place, as in 1_2_1, or else the ids above it and then its own.
    """
    path = row["path"] or row.id
    above, last = _split(path)
    if last == row.id and "." in path:
        return last, above.rpartition(".")[2], row.is_made_up
    return path, above, True


def _split(path: str) -> tuple[str, str]:
    match = _PATH.fullmatch(path)
    return (match[1] or match[3], match[2] or match[4]) if match else ("", path)


def _is_explicit(columns: Columns) -> bool:
    return all(role in columns for role in ("id", "parent", "thread")) and "number" not in columns


def _page(row: Row) -> str:
    return row["url"].partition("#")[0]
