"""Reads the two kinds of label file: the tag corpus's CSV, and labels for comments in dumps."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import unescape

from rejoinder.errors import RejoinderError
from rejoinder.records import COMMENT, SUBMISSION, Post
from rejoinder.tagging import Turn
from rejoinder.tagset import TAG_NAMES
from rejoinder_training.corpus import Label, Node, Thread, grow_thread

_TAG_BY_LOWER_NAME = {name.lower(): name for name in TAG_NAMES}
_CORPUS_COLUMNS = {"tree_id", "text", "parent", *_TAG_BY_LOWER_NAME}
_LABEL_COLUMNS = {"comment_id", "tags"}
_QUOTE = re.compile(r"<quote>(.*?)</quote>", re.DOTALL)
_IS_DEV = {"": False, "train": False, "dev": True}
_IS_SET = {"": False, "false": False, "true": True}
_LINES_ABOVE_HEADER = 10


@dataclass(frozen=True, slots=True)
class _Row:
    where: str
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def fault(self, cause: str) -> RejoinderError:
        return RejoinderError(f"{self.where}: {cause}")

    def whole_number(self, column: str, allowed: range | None = None) -> int:
        digits = re.fullmatch(r"(-?\d+)(?:[.,]0*)?", self[column])
        if not digits or (allowed and int(digits[1]) not in allowed):
            span = f" from {allowed[0]} to {allowed[-1]}" if allowed else ""
            raise self.fault(f"{column} is {self[column]!r}. Give a whole number{span}.")
        return int(digits[1])

    def is_set(self, column: str) -> bool:
        spelled = _IS_SET.get(self[column].lower())
        return bool(self.whole_number(column, range(2))) if spelled is None else spelled

    def tags(self, column: str) -> frozenset[str]:
        names = re.findall(r"[^\s,;|]+", self[column])
        if unknown := [name for name in names if name.lower() not in _TAG_BY_LOWER_NAME]:
            raise self.fault(f"{unknown[0]!r} is not a tag. docs/tags.md lists the names.")
        return frozenset(_TAG_BY_LOWER_NAME[name.lower()] for name in names)

    def is_dev(self, path: Path) -> bool:
        split = self["split"].lower()
        if split not in _IS_DEV:
            raise self.fault(f"split is {self['split']!r}. Give train or dev.")
        return _IS_DEV[split] if split else path.stem.lower() == "dev"


def read_threads(paths: Iterable[Path], posts: Mapping[str, Post]) -> list[Thread]:
    """The threads labelled in these files and folders. `posts` is by name."""
    threads: list[Thread] = []
    for path in _files(paths):
        rows = _read_table(path)
        is_corpus = rows[0].cells.keys() >= _CORPUS_COLUMNS
        grouped = _corpus_nodes(path, rows) if is_corpus else _labelled_nodes(path, rows, posts)
        corpus = f"{path.absolute().parent.name}/{path.name}"
        threads += [
            grow_thread(nodes, corpus=corpus, thread_id=id_, is_dev=is_dev, by_people=is_corpus)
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


def _read_table(path: Path) -> list[_Row]:
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise RejoinderError(f"{path} is not UTF-8 text. Save it as UTF-8 CSV.") from None
    start, delimiter, header = _find_header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter)
    rows = []
    try:
        for cells in reader:
            row = _Row(
                f"{path}, line {start + reader.line_num}", dict(zip(header, cells, strict=False))
            )
            if any(cell.strip() for cell in cells[len(header) :]):
                raise row.fault("it has more cells than the header. Quote the text cells.")
            if any(cell.strip() for cell in cells):
                rows.append(row)
    except csv.Error as error:
        raise RejoinderError(f"{path} is not valid CSV ({error}). Check its quotes.") from None
    if not rows:
        raise RejoinderError(f"{path} has a header and no rows. Add labels or leave it out.")
    return rows


def _find_header(path: Path, lines: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER], start=1):
        for delimiter in ",\t;|":
            header = [
                re.sub(r"[\s-]+", "_", c.strip(' "\n').lower()) for c in line.split(delimiter)
            ]
            if set(header) >= _CORPUS_COLUMNS or set(header) >= _LABEL_COLUMNS:
                return number, delimiter, header
    raise RejoinderError(
        f"{path} is not a label file. Its header needs comment_id and tags, "
        "or tree_id, text, parent and a column for each of the 31 tags."
    )


_Grouped = dict[tuple[str, bool], dict[str, Node]]


def _corpus_nodes(path: Path, rows: Sequence[_Row]) -> _Grouped:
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


def _labelled_nodes(path: Path, rows: Sequence[_Row], posts: Mapping[str, Post]) -> _Grouped:
    grouped: _Grouped = defaultdict(dict)
    for row in rows:
        post = posts.get(COMMENT + row["comment_id"].removeprefix(COMMENT))
        if post is None:
            raise row.fault(
                f"comment {row['comment_id']!r} is in none of the dumps. Add its dump with --posts."
            )
        rating = row.whole_number("responsiveness", range(4)) if row["responsiveness"] else None
        label = Label(row.tags("tags"), row.tags("maybe_tags"), rating)
        nodes = grouped[post.thread_id, row.is_dev(path)]
        if post.name in nodes and nodes[post.name].label not in (None, label):
            raise row.fault(f"comment {post.id!r} was labelled differently above. Keep one row.")
        if post.text:
            nodes[post.name] = _node(post, label)
        # Unlabelled ancestors come along as context.
        above = posts.get(post.parent or "")
        while above and above.text and above.name not in nodes:
            nodes[above.name] = _node(above, None)
            above = posts.get(above.parent or "")
    return grouped


def _node(post: Post, label: Label | None) -> Node:
    turn = Turn(post.text, speaker=post.author, tags=None if post.is_comment else frozenset())
    return Node(post.parent, turn, label, (post.parent or "").startswith(SUBMISSION))
