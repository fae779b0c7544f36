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
from rejoinder_stream.sources.files.tables.formats import as_text
from rejoinder_stream.sources.files.tables.rows import SMALL_NUMBER, Row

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
_PROSE = re.compile(r"[^!-~]")  # unlike an id or a link
_INHERITED = ("thread", "forum", "site", "title")

Node = dict[str, Any]


def json_rows(file: RecordFile, given: GivenColumns) -> Iterator[Row]:
    """Yields the records in the order of the file, numbered from 1."""
    walker, position = _Walker(given), 0
    for _, text, progress in json_texts(file, MAX_DOCUMENT_CHARACTERS):
        try:
            for row in walker.records(decode(text, MAX_DOCUMENT_CHARACTERS)):
                position += 1
                row.position, row.progress = position, progress
                yield row
        except UnreadableError as error:
            yield Row.faulty(error, position := position + 1, progress)
    if not position and walker.likeliest:
        raise walker.likeliest.lacking([r for r in ("id", "text") if r not in walker.likeliest])


class _Walker:
    def __init__(self, given: GivenColumns) -> None:
        self._columns = lru_cache(256)(partial(Columns, given=given))
        self.likeliest: Columns | None = None  # of the objects that were no record

    def records(self, document: object) -> Iterator[Row]:
        """Yields each record before those inside it. `above` holds what they inherit."""
        waiting: list[tuple[str, object, Cells, bool]] = [("", document, {}, False)]
        while waiting:
            key, value, above, is_reply = waiting.pop()
            if isinstance(value, list):
                are_replies = "parent" in above and bool(
                    _REPLIES.search(key) or _COMMENTS.fullmatch(key)
                )
                waiting += (("", item, above, are_replies) for item in reversed(value))
            elif isinstance(value, dict) and (rows := _zipped(value) or self._transposed(value)):
                waiting.append((key, rows, above, False))
            elif isinstance(value, dict):
                node = _unwrapped(value)
                if is_reply:
                    node = self._as_reply(node)
                if record := self._record(key, node, above):
                    # Its other parts, such as a poll's options, are no comments.
                    inner, above = _openings_in(node) | _replies_in(node), _below(record)
                    yield record  # only now, since the row is then filled in further
                else:
                    if is_reply and _has_prose(node) and not any(_replies_in(node).values()):
                        yield Row.faulty(self._read(node).columns.lacking(["text"]), 0)
                    inner, above = _openings_in(node) | node, self._below_envelope(node, above)
                waiting += ((name, inner[name], above, False) for name in reversed(inner))

    def _as_reply(self, node: Node) -> Node:
        """Finds a reply under keys that mean something else outside a list of replies."""
        if not node.keys() & {"post", "reply"} or "text" in (row := self._read(node)):
            return node
        if isinstance(node.get("reply"), str):
            return node | {"text": node["reply"]}
        return node if "id" in row else _unwrapped(node, (*_WRAPPERS, "post"))

    def _read(self, node: Node) -> Row:
        flat = {name: value for name, value in node.items() if _is_scalar(value)}
        for name, part in node.items():
            if name == "text" and isinstance(part, list):  # in runs of one style
                flat[name] = "".join(as_text(r.get(name) if type(r) is dict else r) for r in part)
            if isinstance(part, dict) and _PARTS.fullmatch(name):
                flat |= {f"{name}.{key}": value for key, value in part.items() if _is_scalar(value)}
        columns = self._columns(tuple(flat))
        row = Row(columns, columns.cells(list(map(as_text, flat.values()))))
        row.read_links()
        return row

    def _record(self, key: str, node: Node, above: Cells) -> Row | None:
        """Gives the object's row, in its place, or None if it is only an envelope or a part."""
        is_named_opening = bool(_OPENING.fullmatch(key))
        if is_named_opening and "title" not in node and _is_scalar(node.get("name", ())):
            node = node | {"title": node["name"]}
        row, replies, is_enclosed = self._read(node), _replies_in(node), "parent" in above
        columns, is_part = row.columns, _PARTS.fullmatch(key) and key != "content"
        if is_part or not _is_record(columns, replies, is_enclosed):
            self.likeliest = max(self.likeliest or columns, columns, key=lambda c: len(c.names))
            return None

        if not row["id"] and re.search(r"\d", key):
            row["id"] = key  # records are often kept by their ids
        for part in _openings_in(node).values():
            if "thread" not in row | above and (named := self._read(part)["id"]):
                row["thread"], row.is_implied = named, True
        has_comments = (replies and row["title"]) or any(map(_COMMENTS.search, replies))
        heads_comments = has_comments and not (columns.is_of_comments or is_enclosed)
        may_open = row.is_root and (not row.id or row.thread in ("", row.id))
        if may_open and (is_named_opening or heads_comments):
            name = row.thread or row.id or row["url"] or row["title"] or row["text"]
            row.update(kind="submission", thread=as_id(name), parent="")
        elif is_enclosed or replies:
            if row.is_root and "path" not in row:
                row["parent"] = above.get("parent", "")
                row.has_made_up_parent = "made_up" in above
            if not row.id:
                said = (row.get(role) for role in ("parent", "time", "text"))
                row["id"], row.is_made_up = as_id(" ".join(map(str, said))), True
        if row.thread and row.thread == above.get("parent") and above.get("thread"):
            row["thread"] = above["thread"]  # its post_id names the answer that it is on
        # Some forums give the opening post its thread's id, and others count the two apart.
        if row.id == above.get("thread") and row["text"] != above.get("text"):
            is_chance = SMALL_NUMBER.fullmatch(row.id) and not row["title"]
            row.is_held = bool(above.get("text") or is_chance)
        row.update({role: above[role] for role in _INHERITED if above.get(role) and not row[role]})
        return row

    def _below_envelope(self, node: Node, above: Cells) -> Cells:
        """Adds to what is inherited the thread that an envelope names, or holds as a post."""
        for key, part in _openings_in(node).items():
            if record := self._record(key, _unwrapped(part), above):
                return _below(record)
        row = self._read(node)
        if row["id"] and any(map(_COMMENTS.search, _replies_in(node))):
            row.setdefault("thread", row["id"])
        return above | {role: row[role] for role in _INHERITED if row[role]}

    def _transposed(self, node: Node) -> list[Node]:
        """Gives the rows of a table that was saved column by column, as pandas does."""
        parts = list(node.values())
        is_table = all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts)
        if not (is_table and len(parts) > 2 and "text" in self._columns(tuple(node))):
            return []
        return [{name: column[row] for name, column in node.items()} for row in parts[0]]


def _is_record(columns: Columns, replies: Node, is_enclosed: bool) -> bool:
    has_content = any(role in columns for role in ("text", "title", "deleted"))
    # A text alone may be an API's "message": "ok".
    is_post_like = columns.role_count > 1 or is_enclosed or any(map(_REPLIES.search, replies))
    is_placeholder = is_enclosed and "id" in columns and any(replies.values())
    return (has_content and is_post_like) or bool(replies and "title" in columns) or is_placeholder


def _below(row: Row) -> Cells:
    parent = "" if row["kind"] == "submission" else row["id"]
    below = {role: row[role] for role in (*_INHERITED, "text") if role in row} | {"parent": parent}
    return below | {"made_up": ""} if row.is_made_up else below


def _has_prose(node: Node) -> bool:
    return any(isinstance(value, str) and _PROSE.search(value) for value in node.values())


def _unwrapped(node: Node, wrappers: tuple[str, ...] = _WRAPPERS) -> Node:
    while wrapper := next((name for name in wrappers if isinstance(node.get(name), dict)), None):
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
    """Gives the rows of a query's result, which names its columns once, above plain lists."""
    names, rows = node.get("columns"), node.get("rows", node.get("data"))
    if not (isinstance(names, list) and isinstance(rows, list)):
        return []
    return [dict(zip(map(str, names), r, strict=False)) for r in rows if isinstance(r, list)]


def _is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)
