"""Reads label files: the tag corpus's CSV, RuArg's, and labels for comments in dumps."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol
from xml.sax.saxutils import unescape

from rejoinder.domain.post import COMMENT, SUBMISSION, Post
from rejoinder.domain.stance import STANCES, Position, Stance, claim_of
from rejoinder.domain.tagging import Turn
from rejoinder.domain.tags import TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder_training.corpus import Label, Node, Thread, grow_thread
from rejoinder_training.tables import Row, read_table

_TAG_BY_LOWER_NAME = {name.lower(): name for name in TAG_NAMES}
_CORPUS_COLUMNS = {"tree_id", "text", "parent", *_TAG_BY_LOWER_NAME}
_QUOTE = re.compile(r"<quote>(.*?)</quote>", re.DOTALL)
_STANCE_BY_NAME = {name: stance for stance in STANCES for name in (stance, stance[0])}

# RuArg-2022 labels each text for three claims, in columns named after their topics.
_RUARG_CLAIMS = {
    "masks": "Носить маски полезно для общества",
    "vaccines": "Вакцинация полезна для общества",
    "quarantine": "Вводить и соблюдать карантин полезно для общества",
}
_RUARG_STANCES: dict[int, Stance] = {2: "for", 0: "against", 1: "other", -1: "irrelevant"}
_RUARG_COLUMNS = {"text", *(f"{t}_{c}" for t in _RUARG_CLAIMS for c in ("stance", "argument"))}

_FORMS = [_CORPUS_COLUMNS, _RUARG_COLUMNS, {"comment_id", "tags"}, {"comment_id", "stance"}]
_NEEDS = (
    "comment_id with tags or with stance and premise, "
    "or tree_id, text, parent and a column for each of the 31 tags, or RuArg's columns"
)


class PostSource(Protocol):
    """The posts of some dumps, or a store's."""

    def get(self, name: str, /) -> Post | None: ...


def read_threads(paths: Iterable[Path], posts: PostSource) -> list[Thread]:
    """The threads labelled in these files and folders."""
    threads: list[Thread] = []
    for path in _files(paths):
        rows = read_table(path, _FORMS, _NEEDS)
        by_people = True
        if rows[0].cells.keys() >= _CORPUS_COLUMNS:
            grouped = _corpus_nodes(path, rows)
        elif rows[0].cells.keys() >= _RUARG_COLUMNS:
            grouped = _ruarg_nodes(path, rows)
        else:
            grouped, by_people = _labelled_nodes(path, rows, posts), False
        corpus = f"{path.absolute().parent.name}/{path.name}"
        threads += [
            grow_thread(nodes, corpus=corpus, thread_id=id_, is_dev=is_dev, by_people=by_people)
            for (id_, is_dev), nodes in sorted(grouped.items())
        ]
    return threads


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif tables := [p for p in sorted(path.iterdir()) if p.suffix.lower() in (".csv", ".tsv")]:
            yield from tables
        else:
            raise RejoinderError(f"{path} holds no .csv or .tsv file. Name the label files.")


_Grouped = dict[tuple[str, bool], dict[str, Node]]


def _corpus_nodes(path: Path, rows: Sequence[Row]) -> _Grouped:
    index_column = "index" if "index" in rows[0].cells else None
    indices = [row.whole_number(index_column) if index_column else n for n, row in enumerate(rows)]
    roots = {i for i, row in zip(indices, rows, strict=True) if row.whole_number("parent") == -1}
    grouped: _Grouped = defaultdict(dict)
    for index, row in zip(indices, rows, strict=True):
        # Back to Markdown, so that one normaliser serves every source.
        text = _QUOTE.sub(lambda m: f"\n\n> {' '.join(m[1].split())}\n\n", unescape(row["text"]))
        speaker = None if row["author"] in ("", "[deleted]") else row["author"]
        tags = frozenset(name for lower, name in _TAG_BY_LOWER_NAME.items() if row.is_set(lower))
        parent = row.whole_number("parent")
        is_context = index in roots or text in ("", "[deleted]", "[removed]")
        grouped[row["tree_id"], row.is_dev(path)][str(index)] = Node(
            parent=str(parent),
            turn=Turn(text, speaker=speaker, tags=frozenset() if is_context else None),
            label=None if is_context else Label(tags),
            is_top_level=parent in roots,
        )
    return grouped


def _ruarg_nodes(path: Path, rows: Sequence[Row]) -> _Grouped:
    def position(row: Row, topic: str) -> Position:
        numbers = (row.whole_number(f"{topic}_{c}", range(-1, 3)) for c in ("stance", "argument"))
        return Position(*map(_RUARG_STANCES.__getitem__, numbers))

    grouped: _Grouped = {}
    for number, row in enumerate(rows):
        positions = {claim: position(row, topic) for topic, claim in _RUARG_CLAIMS.items()}
        node = Node(None, Turn(row["text"]), Label(None, positions=positions), is_top_level=False)
        grouped[f"{path.stem}-{number}", row.is_dev(path)] = {"text": node}
    return grouped


def _labelled_nodes(path: Path, rows: Sequence[Row], posts: PostSource) -> _Grouped:
    grouped: _Grouped = defaultdict(dict)
    for row in rows:
        post = posts.get(COMMENT + row["comment_id"].removeprefix(COMMENT))
        if post is None:
            raise row.fault(
                f"comment {row['comment_id']!r} was not found. "
                "Give its dump with --posts, or its store with --db."
            )
        rating = row.whole_number("responsiveness", range(4)) if row["responsiveness"] else None
        submission = posts.get(SUBMISSION + post.thread_id)
        position, title = _position(row), submission and submission.title
        label = Label(
            _tags(row, "tags") if "tags" in row.cells else None,
            _tags(row, "maybe_tags"),
            rating,
            {claim_of(title): position} if position and title else {},
        )
        nodes = grouped[post.thread_id, row.is_dev(path)]
        if post.name in nodes and nodes[post.name].label not in (None, label):
            raise row.fault(f"comment {post.id!r} was labelled differently above. Keep one row.")
        if post.text:
            nodes[post.name] = Node.of(post, label, submission)
        # Unlabelled ancestors come along as context.
        above = posts.get(post.parent or "")
        while above and above.text and above.name not in nodes:
            nodes[above.name] = Node.of(above, None, submission)
            above = posts.get(above.parent or "")
    return grouped


def _tags(row: Row, column: str) -> frozenset[str]:
    names = re.findall(r"[^\s,;|]+", row[column])
    if unknown := [name for name in names if name.lower() not in _TAG_BY_LOWER_NAME]:
        raise row.fault(f"{unknown[0]!r} is not a tag. docs/tags.md lists the names.")
    return frozenset(_TAG_BY_LOWER_NAME[name.lower()] for name in names)


def _position(row: Row) -> Position | None:
    if not (row["stance"] or row["premise"]):
        return None
    for column in Position._fields:
        if row[column].lower() not in _STANCE_BY_NAME:
            raise row.fault(f"{column} is {row[column]!r}. Give {', '.join(STANCES)}, or neither.")
    return Position(*(_STANCE_BY_NAME[row[column].lower()] for column in Position._fields))
