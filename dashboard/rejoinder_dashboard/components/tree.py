"""Posts ready to draw: a thread in reading order, a chain, or a list."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from rejoinder.domain.post import SUBMISSION

Row = Mapping[Hashable, Any]  # of a frame that `Comments` gives, with None for a null


class Place(NamedTuple):
    name: str
    level: int
    speaker: str
    parent: str | None = None  # the comment above it, where that is stored
    addressee: str | None = None
    replies: int = 0  # at any depth


class Node(NamedTuple):
    row: Row
    place: Place


def is_comment(name: str) -> bool:
    return not name.startswith(SUBMISSION)


def reading_order(outline: pd.DataFrame) -> list[Place]:
    """Puts each reply of a whole thread under its parent, and the opening post first."""
    names, links, authors = (list(outline[c].fillna("")) for c in ("name", "link", "author"))
    speakers = _speakers(dict(zip(names, authors, strict=True)))
    replies: dict[str | None, list[str]] = defaultdict(list)
    for name, link in zip(names, links, strict=True):
        replies[link if link in speakers and is_comment(link) else None].append(name)

    order: list[tuple[str, int, str | None]] = []
    stack: list[tuple[str, int, str | None]]
    stack = [(name, 0, None) for name in sorted(replies[None], key=is_comment)[::-1]]
    while stack:
        order.append(stack.pop())
        name, level, _ = order[-1]
        stack += [(reply, level + 1, name) for reply in replies.get(name, [])[::-1]]
    below: Counter[str | None] = Counter()
    for name, _, parent in reversed(order):
        below[parent] += below[name] + 1
    return [
        Place(name, level, speakers[name], parent, parent and speakers[parent], below[name])
        for name, level, parent in order
    ]


def at_places(posts: pd.DataFrame, places: Sequence[Place]) -> list[Node]:
    """Pairs posts with their places. An opening post that is only a title is left out."""
    rows = {row["name"]: row for row in rows_of(posts)}
    return [
        Node(rows[p.name], p) for p in places if is_comment(p.name) or rows[p.name]["body"] != ""
    ]


def as_listed(comments: pd.DataFrame) -> list[Node]:
    """Places comments of different threads, whose speakers are not told apart."""
    return [Node(row, Place(row["name"], 0, row["subreddit"])) for row in rows_of(comments)]


def rows_of(frame: pd.DataFrame) -> list[Row]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _speakers(authors: Mapping[str, str]) -> dict[str, str]:
    """Numbered within the thread, so that a page cannot be used to follow a person."""
    known = {a: "Original poster" for name, a in authors.items() if a and not is_comment(name)}
    others = dict.fromkeys(author for author in authors.values() if author and author not in known)
    known |= {author: f"Speaker {number}" for number, author in enumerate(others, start=1)}
    return {name: known.get(author, "Unknown speaker") for name, author in authors.items()}
