"""Posts ready to draw: a thread in reading order, a chain, or a list."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from rejoinder.records import SUBMISSION, bare_id
from rejoinder.stances import Position

Row = Mapping[Hashable, Any]


@dataclass(frozen=True, slots=True)
class Node:
    place: Mapping[str, str]  # the URL parameters of its subreddit, thread, branch and comment
    level: int
    speaker: str
    created_at: datetime
    body: str | None
    is_removed: bool
    tags: Mapping[str, float]
    responsiveness: float | None
    position: Position | None
    risk: float | None
    reasons: frozenset[str]
    notes: Sequence[str]


def reading_order(thread: pd.DataFrame) -> list[Node]:
    """Each reply under its parent, from a frame that `Comments` gives."""
    rows = _rows(thread)
    names = {row["name"] for row in rows}
    speakers = _speakers(rows)
    replies: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        is_nested = row["link"] in names and not row["link"].startswith(SUBMISSION)
        replies[row["link"] if is_nested else None].append(row)

    nodes = []
    stack = [(0, row) for row in sorted(replies[None], key=_is_comment)[::-1]]
    while stack:
        level, row = stack.pop()
        stack += [(level + 1, reply) for reply in replies[row["name"]][::-1]]
        if _is_comment(row) or row["body"] != "":
            nodes.append(_node(row, level, speakers.get(row["author"], "Unknown speaker")))
    return nodes


def as_listed(comments: pd.DataFrame) -> list[Node]:
    """Comments of different threads, whose speakers are not told apart."""
    return [_node(row, 0, f"r/{row['subreddit']}") for row in _rows(comments)]


def _rows(frame: pd.DataFrame) -> list[Row]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _node(row: Row, level: int, speaker: str) -> Node:
    place = {"subreddit": row["subreddit"], "thread": row["thread_id"]}
    if _is_comment(row):
        place |= {"branch": bare_id(row["branch"] or ""), "comment": bare_id(row["name"])}
    return Node(
        place,
        level,
        speaker,
        row["created_at"],
        row["body"],
        row["is_removed"],
        row["tags"] or {},
        row["responsiveness"],
        row["stance"] and Position(row["stance"], row["premise"]),
        row["risk"],
        row["reasons"],
        _notes(row),
    )


def _is_comment(row: Row) -> bool:
    return not row["name"].startswith(SUBMISSION)


def _speakers(rows: Sequence[Row]) -> dict[str, str]:
    """Numbered within the thread, so that a page cannot be used to follow a person."""
    speakers = {r["author"]: "Original poster" for r in rows if r["author"] and not _is_comment(r)}
    others = dict.fromkeys(r["author"] for r in rows if r["author"] and r["author"] not in speakers)
    return speakers | {author: f"Speaker {number}" for number, author in enumerate(others, start=1)}


def _notes(row: Row) -> list[str]:
    if not _is_comment(row):
        return ["opening post"]
    if row["tags"] is None:
        return ["not tagged yet"] if row["body"] else []
    if row["is_notice"]:
        return ["a bot or moderator's notice, so not scored"]
    return [] if row["context_complete"] else ["its parent is missing or deleted, so not scored"]
