"""Reads the corpora of the two papers: the trees tagged by Zakharov et al., and RuArg-2022."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.sax.saxutils import unescape

from rejoinder.domain.stance import Position, Stance
from rejoinder.domain.tagging import Turn
from rejoinder.domain.tags import TAG_NAMES
from rejoinder_training.datasets.corpus import Label, Node, Split, Thread, build_thread
from rejoinder_training.datasets.tables import Row, corpus_name

TAG_CORPUS_COLUMNS = {"tree_id", "text", "parent", *map(str.lower, TAG_NAMES)}
_QUOTE = re.compile(r"<quote>(.*?)</quote>", re.DOTALL)

# RuArg labels each text for three claims, in columns named after their topics.
_RUARG_CLAIMS = {
    "masks": "Носить маски полезно для общества",
    "vaccines": "Вакцинация полезна для общества",
    "quarantine": "Вводить и соблюдать карантин полезно для общества",
}
_RUARG_STANCES: dict[int, Stance] = {2: "for", 0: "against", 1: "other", -1: "irrelevant"}
RUARG_COLUMNS = {"text", *(f"{t}_{c}" for t in _RUARG_CLAIMS for c in ("stance", "argument"))}


def read_tag_corpus(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    index_column = "index" if "index" in rows[0].cells else None
    indices = [row.whole_number(index_column) if index_column else n for n, row in enumerate(rows)]
    roots = {i for i, row in zip(indices, rows, strict=True) if row.whole_number("parent") == -1}
    trees: dict[tuple[str, Split], dict[str, Node]] = defaultdict(dict)
    for index, row in zip(indices, rows, strict=True):
        # Back to Markdown, so that one normaliser serves every source.
        text = _QUOTE.sub(lambda m: f"\n\n> {' '.join(m[1].split())}\n\n", unescape(row["text"]))
        speaker = None if row["author"] in ("", "[deleted]") else row["author"]
        label = Label(frozenset(name for name in TAG_NAMES if row.is_set(name.lower())))
        parent = row.whole_number("parent")
        is_context = index in roots or text in ("", "[deleted]", "[removed]")
        tags: frozenset[str] | None = frozenset() if is_context else None
        turn = Turn(text, speaker=speaker, tags=tags, is_top_level=parent in roots)
        nodes = trees[row["tree_id"], row.split(path)]
        nodes[str(index)] = Node(str(parent), turn, None if is_context else label)
    corpus = corpus_name(path)
    for (id_, split), nodes in sorted(trees.items()):
        yield build_thread(nodes, corpus=corpus, thread_id=id_, split=split, by_people=True)


def read_ruarg(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    def position(row: Row, topic: str) -> Position:
        numbers = (row.whole_number(f"{topic}_{c}", range(-1, 3)) for c in ("stance", "argument"))
        return Position(*map(_RUARG_STANCES.__getitem__, numbers))

    corpus = corpus_name(path)
    for number, row in enumerate(rows):
        label = Label(positions={claim: position(row, t) for t, claim in _RUARG_CLAIMS.items()})
        id_ = f"{path.stem}-{number}"
        yield Thread(corpus, id_, row.split(path), True, [Turn(row["text"])], {0: label})
