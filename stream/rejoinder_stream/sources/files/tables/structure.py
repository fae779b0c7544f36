"""Gives every row an id, a parent and a thread, where its table only implies them."""

import re
from collections import Counter
from collections.abc import Iterable

from rejoinder.domain.post import SUBMISSION, bare_id
from rejoinder_stream.sources.files.links import as_id, reddit_link
from rejoinder_stream.sources.files.tables.columns import Cells, Columns
from rejoinder_stream.sources.files.tables.formats import Row

Thread = tuple[str, str, str]  # with its site and forum, since two may each have a thread 7

BY_ID = "its id is its thread's"

_NOBODY = ("", "0", "-1", "none", "null", "nan", "na", "<na>", "n/a", "#n/a", "\\n", "root")
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
# An id in mixed case is random, as YouTube's are, so only a dot can part it.
_PATH = re.compile(r"(.+)\.([^.]+)|([^A-Z]+|[^a-z]+)[_/-]([^_/-]+)")
_REPLY_MARK = re.compile(r"\A((re|aw|antw|sv)\s?:\s*)+", re.IGNORECASE)
_PLACE = re.compile(r"\d++(?:[._/-]\d++)*+")
_PLACED = ("is_numbered", "is_implied", "is_linked")
_OPENING_KINDS = ("submission", "story", "t3", "op", "topic")


def without_decimals(cell: str) -> str:
    """A column of whole numbers with gaps in it often turns into decimals."""
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else cell


def id_in(cell: str) -> str:
    return bare_id(without_decimals(cell))


def is_nobody(cell: str) -> bool:
    return id_in(cell).lower() in _NOBODY


def thread_of(cells: Cells) -> Thread:
    return cells.get("site", "").lower(), cells.get("forum", "").lower(), id_in(cells["thread"])


def without_reply_mark(title: str) -> str:
    return _REPLY_MARK.sub("", title)


def is_headed(columns: Columns, cells: Cells) -> bool:
    """Whether the row has a title that may be its own, and nothing says that it is a comment."""
    title, kind = cells.get("title", ""), cells.get("kind", "").lower()
    is_comment = columns.is_of_comments or columns.is_export or kind in ("comment", "reply")
    # On Reddit, an opening post's id is always its thread's.
    is_placed = columns.is_reddits or not cells.keys().isdisjoint(_PLACED)
    has_title = "title" in columns and bool(title) and not _REPLY_MARK.match(title)
    return has_title and not (is_comment or is_placed)


def with_links_read(columns: Columns, cells: Cells) -> Cells:
    """Fills in what a row's addresses tell of its thread, and Reddit's also of its id and forum."""
    own, thread = id_in(cells.get("id", "")), cells.get("thread", "")
    if "path" in cells and not (
        _PLACE.fullmatch(cells["path"]) or cells["path"].endswith(f".{own}")
    ):
        del cells["path"]  # it is a file's or a page's
    link = reddit_link(thread)
    if not link and (link := reddit_link(cells.get("url") or cells.get("thread_url", ""))):
        # An opening post's link may lead anywhere.
        is_comment = columns.is_of_comments or "parent" in cells or "path" in cells
        is_opening = _has_opening_kind(cells) or ("title" in cells and not is_comment)
        expected = id_in(thread) or (own if is_opening else "")
        link = link if link.comment == own or expected in ("", link.thread) else None
    if link:
        cells |= {"thread": link.thread, "is_linked": "true"}
        cells["forum"] = cells.get("forum") or link.subreddit
        if link.comment and not own:
            cells["id"] = link.comment
    elif named := thread or ("thread" not in cells and cells.get("thread_url")):
        cells["thread"] = as_id(named)
    return cells


class Structure:
    """Learns from a pass over the rows how they hang together, or refuses the table."""

    def __init__(self, rows: Iterable[Row], table_name: str, is_uniform: bool) -> None:
        """`is_uniform` says that all rows have the same columns, so one row may tell enough."""
        self._table_name = table_name
        self._roles: set[str] = set()
        self._comment_columns: Columns | None = None
        self._replies_have_titles = False
        self._openings: Counter[str] = Counter()
        # These are kept only of rows that lack a thread or a parent, or that have a number.
        self._parents: dict[str, str] = {}
        self._roots: dict[str, tuple[bool, str]] = {}  # whether it surely opens; its title
        self._pages: Counter[str] = Counter()
        self._ids: set[str] = set()
        self._numbers: set[str] = set()
        self._cited: set[str] = set()
        self._threads: dict[str, str] = {}

        last = None
        for last in rows:
            self._note(last.columns, last.cells, is_uniform)
            if is_uniform and _is_explicit(last.columns) and self._comment_columns:
                break
        self._has_paths = any(above in self._ids for above, _ in map(_split, self._ids) if above)
        self._cites_numbers = len(self._cited & self._numbers) >= len(self._cited & self._ids)
        # An address that rows share is their thread's, and not their own.
        is_shared = "" not in self._pages and len(self._pages) < self._pages.total()
        self._is_by_page = is_shared and self._comment_columns is not None
        if last:
            self._require_enough(last.columns)

    def completed(self, columns: Columns, cells: Cells) -> Cells:
        """Adds the id, parent and thread where they are missing, with marks of how.

        `opens` marks an opening post, or with BY_ID a likely one. `is_numbered` says that the id
        is a post's number, `is_made_up` that it is not the site's, and `is_implied` that other
        rows gave the thread.
        """
        cells = {"id": "", "time": ""} | cells
        own = id_in(cells["id"])
        opens = self._opens(columns, cells)
        is_by_id = opens and "parent" in columns and bool(cells.get("thread"))
        if "parent" not in cells:
            # In JSON, a comment at top level may simply lack the key.
            is_path = not opens and ("parent" not in self._roles or "path" in cells)
            cells |= _read_path(cells.get("path") or own, own) if is_path else {"parent": ""}
        elif "number" in cells and self._cites_numbers:
            number, parent = id_in(cells["number"]), id_in(cells["parent"])
            cells |= {"source_id": own or number, "id": number, "parent": parent * (parent != "1")}
            cells["is_numbered"], opens = "true", number == "1"
        if "thread" not in cells and self._is_by_page:
            cells["thread"] = as_id(_page(cells))
        elif "thread" not in cells and own in self._parents:
            cells |= {"thread": self._thread_above(own), "is_implied": "true"}
            opens = own in self._roots and self._root_opens(own)
        elif opens and not cells.get("thread"):
            cells["thread"] = own or as_id(_page(cells))
        is_by_id = is_by_id and not ("is_numbered" in cells or _is_called_opening(columns, cells))
        return {"thread": "", "opens": (BY_ID if is_by_id else "true") * opens} | cells

    def _note(self, columns: Columns, cells: Cells, is_uniform: bool) -> None:
        columns.require_no_rivals()
        own, parent = id_in(cells.get("id", "")), cells.get("parent", "")
        opens = self._opens(columns, cells)
        if opens and "parent" not in cells:
            self._openings[own or cells.get("thread") or _page(cells)] += 1
        elif not opens:
            self._comment_columns = self._comment_columns or columns
            self._roles |= cells.keys()
        if "parent" not in cells or "number" in cells:
            self._ids.add(own)
        if "number" in cells:
            self._numbers.add(id_in(cells["number"]))
            self._cited.add(id_in(parent))
        if "thread" not in cells and own:
            self._pages[_page(cells)] += 1
            if "parent" not in cells and not opens and (is_uniform or "path" in cells):
                parent = _read_path(cells.get("path") or own, own)["parent"]
            self._parents[own] = parent
            if is_nobody(parent):
                self._roots[own] = opens, cells.get("title", "")
            if columns.is_of_comments or not is_nobody(parent):
                self._replies_have_titles |= bool(cells.get("title"))

    def _opens(self, columns: Columns, cells: Cells) -> bool:
        own, thread = id_in(cells.get("id", "")), id_in(cells.get("thread", ""))
        if not is_nobody(cells.get("parent", "")):
            return False
        if _is_called_opening(columns, cells):
            return True
        if columns.is_of_comments and (own or "id" not in cells):
            return False
        is_titled = bool(cells.get("title")) and ("thread" in cells or "parent" not in cells)
        return (bool(own) and own == thread) or (is_titled and not (own and thread))

    def _root_opens(self, root: str) -> bool:
        opens, title = self._roots[root]
        return opens or (bool(title) and not self._replies_have_titles)

    def _thread_above(self, own: str) -> str:
        """Climbs the parents. What the top one answers, if it is in no row, is the thread."""
        climbed: dict[str, None] = {}
        while own not in self._threads and own not in climbed:
            climbed[own] = None
            if own in self._roots and not self._root_opens(own):
                self._threads[own] = as_id(self._roots[own][1] or self._table_name)
            elif own in self._parents and own not in self._roots:
                if (parent := self._parents[own]).startswith(SUBMISSION):
                    self._threads[own] = id_in(parent)
                else:
                    own = id_in(parent)
        thread = self._threads.get(own, own)
        self._threads |= dict.fromkeys(climbed, thread)
        return thread

    def _require_enough(self, last: Columns) -> None:
        if not self._comment_columns:
            if 2 * len(self._openings) < self._openings.total():
                raise last.lacking(["id", "parent"])  # comments, each under its thread's title
            return
        implied = {"id", "parent"} if "path" in self._roles else set()
        implied |= {"parent"} if self._has_paths else set()
        implied |= {"id"} if "number" in self._roles else set()
        if missing := [r for r in ("id", "parent", "text") if r not in self._roles | implied]:
            raise self._comment_columns.lacking(missing)


def _read_path(path: str, own: str) -> Cells:
    """A path is a comment's place, as in 1_2_1, or else the ids above it and then its own."""
    above, last = _split(path)
    if last == own and "." in path:
        return {"parent": above.rpartition(".")[2]}
    return {"id": path, "parent": above, "is_made_up": "true"}


def _split(path: str) -> tuple[str, str]:
    match = _PATH.fullmatch(path)
    return (match[1] or match[3], match[2] or match[4]) if match else ("", path)


def _is_explicit(columns: Columns) -> bool:
    return all(role in columns for role in ("id", "parent", "thread")) and "number" not in columns


def _is_called_opening(columns: Columns, cells: Cells) -> bool:
    return columns.is_of_submissions or _has_opening_kind(cells)


def _has_opening_kind(cells: Cells) -> bool:
    kind = cells.get("kind", "").lower()
    is_post = kind == "post" and not cells.get("thread")
    return is_post or kind in _OPENING_KINDS or cells.get("id", "").startswith(SUBMISSION)


def _page(cells: Cells) -> str:
    return cells.get("url", "").partition("#")[0]
