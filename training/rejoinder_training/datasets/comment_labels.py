"""Reads labels for comments whose text is in dumps, or in a store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.post import COMMENT, SUBMISSION, Post
from rejoinder.domain.stance import STANCES, Position, Stance, claim_of
from rejoinder_training.datasets.corpus import Label, Node, Split, Thread, build_thread
from rejoinder_training.datasets.tables import Row, corpus_name

FLAGS = (*ABUSE_KINDS, "objection")
DOUBTFUL_FLAG = 0.45  # just under the half from which a target counts as labelled

_TARGET = "target_"
_STANCE_BY_NAME = {name: stance for stance in STANCES for name in (stance, stance[0])}


class PostSource(Protocol):
    """The posts of some dumps, or a store's."""

    def get(self, name: str, /) -> Post | None: ...


def read_comment_labels(path: Path, rows: Sequence[Row], posts: PostSource) -> Iterator[Thread]:
    threads: dict[tuple[str, Split], dict[str, Node]] = defaultdict(dict)
    for row in rows:
        post = posts.get(COMMENT + row["comment_id"].removeprefix(COMMENT))
        if post is None:
            raise row.fault(
                f"comment {row['comment_id']!r} was not found. "
                "Give its dump with --posts, or its store with --db."
            )
        submission = posts.get(SUBMISSION + post.thread_id)
        label = _label(row, submission.title if submission else None)
        nodes = threads[post.thread_id, row.split(path)]
        if post.name in nodes and nodes[post.name].label not in (None, label):
            raise row.fault(f"comment {post.id!r} was labelled differently above. Keep one row.")
        if post.text:
            nodes[post.name] = Node.of(post, label, submission)
        # Unlabelled ancestors come along as context.
        above = posts.get(post.parent or "")
        while above and above.text and above.name not in nodes:
            nodes[above.name] = Node.of(above, None, submission)
            above = posts.get(above.parent or "")
    corpus = corpus_name(path)
    for (id_, split), nodes in sorted(threads.items()):
        yield build_thread(nodes, corpus=corpus, thread_id=id_, split=split, by_people=False)


def flag_targets(row: Row) -> dict[str, float]:
    if "flags" not in row.cells:
        return {}
    kind = f"a flag. Give any of {', '.join(FLAGS)}"
    given, doubtful = (row.names(column, FLAGS, kind) for column in ("flags", "maybe_flags"))
    return {flag: 1.0 if flag in given else DOUBTFUL_FLAG * (flag in doubtful) for flag in FLAGS}


def stance_in(row: Row, column: str) -> Stance:
    if row[column].lower() not in _STANCE_BY_NAME:
        raise row.fault(f"{column} is {row[column]!r}. Give {', '.join(STANCES)}, or neither.")
    return _STANCE_BY_NAME[row[column].lower()]


def _further_targets(row: Row) -> dict[str, float]:
    """Reads columns such as `target_spam`, which a new head can learn from."""
    columns = (column for column in row.cells if column.startswith(_TARGET) and row[column])
    return {column.removeprefix(_TARGET): float(row.is_set(column)) for column in columns}


def _label(row: Row, title: str | None) -> Label:
    has_position = row["stance"] or row["premise"]
    position = has_position and Position(stance_in(row, "stance"), stance_in(row, "premise"))
    return Label(
        row.tags("tags") if "tags" in row.cells else None,
        row.tags("maybe_tags"),
        row.whole_number("responsiveness", range(4)) if row["responsiveness"] else None,
        {claim_of(title): position} if position and title else {},
        flag_targets(row) | _further_targets(row),
        source=row["source"],
        is_random=row["sample"].lower() in ("", "random"),
    )
