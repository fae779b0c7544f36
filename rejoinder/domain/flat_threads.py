"""The threads of rows that come without a reply tree, as far as the rows show them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.domain.fingerprints import fingerprint

# Unrelated rows have these in common.
_NO_TEXT = ("", "[deleted]", "[removed]")


class FlatRow(NamedTuple):
    """What a row says of its place. A part that it lacks is empty."""

    text: str
    parent_text: str = ""
    id: str = ""
    parent_id: str = ""
    title: str = ""
    thread: str = ""


def thread_keys(rows: Sequence[FlatRow]) -> list[str]:
    """Gives one key to the rows of one thread, of one title, or below one post.

    A post is known by its id, or else by its text. A key does not depend on a row's place, so the
    keys of a frame that is annotated in parts still fit together.
    """
    cites_ids = any(row.parent_id for row in rows)
    names = [row.id if cites_ids else row.text for row in rows]
    parents = [row.parent_id or row.parent_text for row in rows]
    times = Counter(names)
    above = {
        name: parent
        for name, parent in zip(names, parents, strict=True)
        if times[name] == 1 and name not in _NO_TEXT and parent not in _NO_TEXT
    }
    tops: dict[str, str] = {}

    def top_of(name: str) -> str:
        climbed = []
        while name in above:
            climbed.append(name)
            name = above.pop(name)  # so no post is climbed twice, even in a circle
        tops.update(dict.fromkeys(climbed, top := tops.get(name, name)))
        return top

    def key(number: int, row: FlatRow) -> str:
        if row.thread or row.title not in _NO_TEXT:
            return row.thread or f"title {fingerprint(row.title):08x}"
        name, parent = names[number], parents[number]
        if parent in _NO_TEXT and (name in _NO_TEXT or times[name] > 1):
            return f"row {number + 1}"
        return f"post {fingerprint(top_of(name if parent in _NO_TEXT else parent)):08x}"

    return [key(number, row) for number, row in enumerate(rows)]
