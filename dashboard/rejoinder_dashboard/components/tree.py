"""Posts ready to draw: a thread in reading order, a chain, or a list."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import pandas as pd

from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.post import SUBMISSION, bare_id
from rejoinder.domain.scores import Factors
from rejoinder.domain.stance import Position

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
    factors: Factors | None
    abuse: AbuseKind | None
    position: Position | None
    risk: float | None
    reasons: frozenset[str]
    notes: Sequence[str]


class Place(NamedTuple):
    name: str
    level: int
    speaker: str


def reading_order(outline: pd.DataFrame) -> list[Place]:
    """Each reply under its parent, from a frame that `Comments` gives."""
    names, links, authors = (list(outline[c].fillna("")) for c in ("name", "link", "author"))
    speakers, known = _speakers(dict(zip(names, authors, strict=True))), set(names)
    replies: dict[str | None, list[tuple[str, str]]] = defaultdict(list)
    for name, link, author in zip(names, links, authors, strict=True):
        is_nested = link in known and not link.startswith(SUBMISSION)
        replies[link if is_nested else None].append((name, author))

    places = []
    stack = [(0, *post) for post in sorted(replies[None], key=lambda p: _is_comment(p[0]))[::-1]]
    while stack:
        level, name, author = stack.pop()
        stack += [(level + 1, *reply) for reply in replies.get(name, [])[::-1]]
        places.append(Place(name, level, speakers.get(author, "Unknown speaker")))
    return places


def at_places(posts: pd.DataFrame, places: Sequence[Place]) -> list[Node]:
    """An opening post that is only a title is left out."""
    rows = {row["name"]: row for row in _rows(posts)}
    shown = (p for p in places if _is_comment(p.name) or rows[p.name]["body"] != "")
    return [_node(rows[name], level, speaker) for name, level, speaker in shown]


def as_listed(comments: pd.DataFrame) -> list[Node]:
    """Comments of different threads, whose speakers are not told apart."""
    return [_node(row, 0, row["subreddit"]) for row in _rows(comments)]


def _rows(frame: pd.DataFrame) -> list[Row]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _node(row: Row, level: int, speaker: str) -> Node:
    place = {"subreddit": row["subreddit"], "thread": row["thread_id"]}
    if _is_comment(row["name"]):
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
        None if row["relevance"] is None else Factors(*(row[name] for name in Factors._fields)),
        row["abuse"],
        row["stance"] and Position(row["stance"], row["premise"]),
        row["risk"],
        row["reasons"],
        _notes(row),
    )


def _is_comment(name: str) -> bool:
    return not name.startswith(SUBMISSION)


def _speakers(authors: Mapping[str, str]) -> dict[str, str]:
    """Numbered within the thread, so that a page cannot be used to follow a person."""
    speakers = {a: "Original poster" for name, a in authors.items() if a and not _is_comment(name)}
    others = dict.fromkeys(
        author for author in authors.values() if author and author not in speakers
    )
    return speakers | {author: f"Speaker {number}" for number, author in enumerate(others, start=1)}


def _notes(row: Row) -> list[str]:
    if not _is_comment(row["name"]):
        return ["opening post"]
    if row["tags"] is None and row["unknown_language"]:
        return [f"in a language that the model lacks ({row['unknown_language']}), so not tagged"]
    if row["tags"] is None:
        return ["not tagged yet"] if row["body"] else []
    if row["is_notice"]:
        return ["a bot or moderator's notice, so not scored"]
    return [] if row["context_complete"] else ["its parent is missing or deleted, so not scored"]
