"""Finds label files, and tells their form by their columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from rejoinder.errors import RejoinderError
from rejoinder_training.datasets import invented, related_corpora
from rejoinder_training.datasets.comment_labels import PostSource, read_comment_labels
from rejoinder_training.datasets.corpus import Thread
from rejoinder_training.datasets.papers import (
    RUARG_COLUMNS,
    TAG_CORPUS_COLUMNS,
    read_ruarg,
    read_tag_corpus,
)
from rejoinder_training.datasets.tables import Row, read_table

Reader = Callable[[Path, Sequence[Row]], Iterable[Thread]]

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
_NEEDS = (
    "comment_id with tags, with flags, or with stance and premise, "
    "or the columns of a corpus that docs/training.md lists"
)


def read_threads(paths: Iterable[Path], posts: PostSource) -> list[Thread]:
    """Reads the threads that are labelled in these files and folders."""
    of_comments = partial(read_comment_labels, posts=posts)
    forms: list[tuple[set[str], Reader]] = [
        (TAG_CORPUS_COLUMNS, read_tag_corpus),
        (RUARG_COLUMNS, read_ruarg),
        ({"comment_id", "tags"}, of_comments),
        ({"comment_id", "stance"}, of_comments),
        ({"comment_id", "flags"}, of_comments),
        (invented.COLUMNS, invented.read_invented),
        *related_corpora.FORMS,
    ]
    threads: list[Thread] = []
    for path in _files(paths):
        rows = read_table(path, [columns for columns, _ in forms], _NEEDS)
        read = next(read for columns, read in forms if rows[0].cells.keys() >= columns)
        threads += read(path, rows)
    return threads


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif tables := [p for p in sorted(path.iterdir()) if p.name.lower().endswith(_ENDINGS)]:
            yield from tables
        else:
            raise RejoinderError(f"{path} holds no .csv or .tsv file. Name the label files.")
