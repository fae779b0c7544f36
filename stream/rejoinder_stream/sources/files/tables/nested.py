"""JSON of any shape as the rows of a table. A record's place in it gives its parent and thread."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.dumps import RecordFile
from rejoinder_stream.sources.files.json_file import decode, json_texts
from rejoinder_stream.sources.files.links import as_id
from rejoinder_stream.sources.files.tables.columns import Cells, Columns, GivenColumns
from rejoinder_stream.sources.files.tables.formats import Row, as_text
from rejoinder_stream.sources.files.tables.structure import id_in, is_nobody, with_links_read

MAX_DOCUMENT_CHARACTERS = 128 * 1024 * 1024

_WRAPPERS = ("data", "snippet", "attributes", "fields", "node", "comment", "_source")
# Objects that describe a record, as its author does. Their keys become columns: author.name.
_PARTS = re.compile(
    r"author|user|creator|poster|account|owner|from|parent|reference|content|community|subreddit"
    r"|_meta"
)
_REPLIES = re.compile(r"replies|children|kids|responses", re.IGNORECASE)
_COMMENTS = re.compile(r"comments|answers|posts|post_stream|messages", re.IGNORECASE)
_IN_A_LISTS_NAME = re.compile(r"comment|reply(?!_?to)|child", re.IGNORECASE)  # as in replyList
_LISTS = ("data", "items", "results", "entries")  # which hold comments if they are under a title
_OPENING = re.compile(r"(post|submission|topic|story|thread)_?(\w*data|info|details)?", re.I)
_INHERITED = ("thread", "forum", "site", "title")

Node = dict[str, Any]


def json_rows(file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the records in the order of the file, numbered from 1."""
    walker, position = _Walker(given), 0
    for _, text, progress in json_texts(file, MAX_DOCUMENT_CHARACTERS):
        try:
            for columns, cells in walker.records(decode(text, MAX_DOCUMENT_CHARACTERS)):
                yield Row(position := position + 1, progress, columns, cells)
        except UnreadableError as error:
            yield Row.faulty(position := position + 1, progress, error)
    if not position and walker.likeliest:
        raise walker.likeliest.lacking([r for r in ("id", "text") if r not in walker.likeliest])


class _Walker:
    def __init__(self, given: GivenColumns) -> None:
        self._columns = lru_cache(256)(partial(Columns, given=given))
        self.likeliest: Columns | None = None  # of the objects that were no record

    def records(self, document: object) -> Iterator[tuple[Columns, Cells]]:
        waiting: list[tuple[str, object, Cells]] = [("", document, {})]
        while waiting:
            key, value, above = waiting.pop()
            if isinstance(value, list):
                waiting += (("", item, above) for item in reversed(value))
            elif isinstance(value, dict) and (rows := _zipped(value) or self._transposed(value)):
                waiting.append((key, rows, above))
            elif isinstance(value, dict):
                node = _unwrapped(value)
                if record := self._record(key, node, above):
                    yield record
                    # Its other parts, such as a poll's options, are no comments.
                    inner, above = _openings_in(node) | _replies_in(node), _below(record[1])
                else:
                    inner, above = _openings_in(node) | node, self._below_envelope(node, above)
                waiting += ((name, inner[name], above) for name in reversed(inner))

    def _read(self, node: Node) -> tuple[Columns, Cells]:
        flat = {name: value for name, value in node.items() if _is_scalar(value)}
        for name, part in node.items():
            if name == "text" and isinstance(part, list):  # in runs of one style
                flat[name] = "".join(as_text(r.get(name) if type(r) is dict else r) for r in part)
            if isinstance(part, dict) and _PARTS.fullmatch(name):
                flat |= {f"{name}.{key}": value for key, value in part.items() if _is_scalar(value)}
        columns = self._columns(tuple(flat))
        return columns, with_links_read(columns, columns.cells(list(map(as_text, flat.values()))))

    def _record(self, key: str, node: Node, above: Cells) -> tuple[Columns, Cells] | None:
        is_named_opening = bool(_OPENING.fullmatch(key))
        if is_named_opening and "title" not in node and _is_scalar(node.get("name", ())):
            node = node | {"title": node["name"]}
        columns, cells = self._read(node)
        replies, is_enclosed = _replies_in(node), "parent" in above
        has_content = any(role in columns for role in ("text", "title", "deleted"))
        # A text alone may be an API's "message": "ok".
        is_post_like = columns.role_count > 1 or is_enclosed or any(map(_REPLIES.search, replies))
        is_record = has_content and (is_post_like or bool(replies and "title" in columns))
        is_placeholder = is_enclosed and "id" in columns and any(replies.values())
        if not (is_record or is_placeholder) or (_PARTS.fullmatch(key) and key != "content"):
            self.likeliest = max(self.likeliest or columns, columns, key=lambda c: len(c.names))
            return None

        if not cells.get("id") and re.search(r"\d", key):
            cells["id"] = key  # records are often kept by their ids
        for part in _openings_in(node).values():
            if "thread" not in cells | above and (named := self._read(part)[1].get("id")):
                cells |= {"thread": named, "is_implied": "true"}
        own, thread = id_in(cells.get("id", "")), id_in(cells.get("thread", ""))
        is_root = is_nobody(cells.get("parent", "")) and (not own or thread in ("", own))
        has_comments = (replies and cells.get("title")) or any(map(_COMMENTS.search, replies))
        heads_comments = has_comments and not columns.is_of_comments
        if is_root and (is_named_opening or (heads_comments and not is_enclosed)):
            name = thread or own or cells.get("url") or cells.get("title") or cells.get("text", "")
            cells |= {"kind": "submission", "thread": as_id(name), "parent": ""}
        elif is_enclosed or replies:
            if is_nobody(cells.get("parent", "")) and "path" not in cells:
                cells["parent"] = above.get("parent", "")
            if not own:
                said = (cells.get(role) for role in ("parent", "time", "text"))
                cells |= {"id": as_id(" ".join(map(str, said))), "is_made_up": "true"}
        inherited = {r: above[r] for r in _INHERITED if above.get(r) and not cells.get(r)}
        return columns, cells | inherited

    def _below_envelope(self, node: Node, above: Cells) -> Cells:
        """An envelope may name the thread, or hold its opening post beside the comments."""
        for key, part in _openings_in(node).items():
            if record := self._record(key, _unwrapped(part), above):
                return _below(record[1])
        cells = self._read(node)[1]
        if cells.get("id") and any(map(_COMMENTS.search, _replies_in(node))):
            cells.setdefault("thread", cells["id"])
        return above | {role: cells[role] for role in _INHERITED if cells.get(role)}

    def _transposed(self, node: Node) -> list[Node]:
        """By default pandas saves a table column by column."""
        parts = list(node.values())
        is_table = all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts)
        if not (is_table and len(parts) > 2 and "text" in self._columns(tuple(node))):
            return []
        return [{name: column[row] for name, column in node.items()} for row in parts[0]]


def _below(cells: Cells) -> Cells:
    parent = "" if cells.get("kind") == "submission" else cells.get("id", "")
    return {role: cells[role] for role in _INHERITED if role in cells} | {"parent": parent}


def _unwrapped(node: Node) -> Node:
    while wrapper := next((name for name in _WRAPPERS if isinstance(node.get(name), dict)), None):
        node = {name: value for name, value in node.items() if name != wrapper} | node[wrapper]
    return node


def _openings_in(node: Node) -> Node:
    return {n: part for n, part in node.items() if isinstance(part, dict) and _OPENING.fullmatch(n)}


def _replies_in(node: Node) -> Node:
    def holds_replies(key: str, part: object) -> bool:
        is_listed = key in _LISTS and "title" in node
        is_list = _IN_A_LISTS_NAME.search(key) and type(part) is list and dict in map(type, part)
        return bool(is_listed or is_list or _REPLIES.search(key) or _COMMENTS.search(key))

    return {k: part for k, part in node.items() if not _is_scalar(part) and holds_replies(k, part)}


def _zipped(node: Node) -> list[Node]:
    """A query's result names its columns once, above rows that are plain lists."""
    names, rows = node.get("columns"), node.get("rows", node.get("data"))
    if not (isinstance(names, list) and isinstance(rows, list)):
        return []
    return [dict(zip(map(str, names), r, strict=False)) for r in rows if isinstance(r, list)]


def _is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)
