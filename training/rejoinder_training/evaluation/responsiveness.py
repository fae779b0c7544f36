"""Tests whether responsiveness reads the parent, by setting replies under wrong ones."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rejoinder.domain.tagging import Turn
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.arrays import Floats, Rows
from rejoinder_training.datasets.corpus import Thread, joined
from rejoinder_training.evaluation.metrics import Estimate, auc, estimate, resample_weights


class _Reply(NamedTuple):
    thread: Thread
    place: int
    parent: Turn


class Swapped(NamedTuple):
    """Rows for each reply under its true parent, then for each under a wrong one."""

    threads: Rows
    scores: Floats
    relevance_logits: Rows

    @property
    def is_true(self) -> Rows:
        return np.arange(len(self.scores)) < len(self.scores) / 2

    def auc(self, values: Rows) -> Estimate | None:
        """Says how well these values, one for each row, tell the true parent from the wrong one."""
        return estimate(auc(values, self.is_true, resample_weights(self.threads)))


def swap_parents(annotator: Annotator, threads: Sequence[Thread]) -> dict[str, Swapped]:
    """Gives the scores for each kind of wrong parent that these threads can supply."""
    replies = [
        _Reply(thread, place, thread.turns[parent])
        for thread in threads
        for place in thread.labels
        if (parent := thread.turns[place].parent) is not None and not thread.is_invented
    ]
    by_source: dict[str, list[_Reply]] = defaultdict(list)
    for reply in replies:
        by_source[reply.thread.labels[reply.place].source].append(reply)
    rng = random.Random(0)

    def elsewhere(reply: _Reply, pool: Sequence[_Reply]) -> list[Turn]:
        drawn = rng.choices(pool, k=20)
        return [other.parent for other in drawn if other.thread.id != reply.thread.id]

    def nearby(reply: _Reply) -> list[Turn]:
        own = reply.thread.turns[reply.place].text, reply.parent.text
        return [t for t in reply.thread.turns if t.text not in own and not t.is_submission]

    kinds: dict[str, Callable[[_Reply], list[Turn]]] = {
        "another thread": lambda reply: elsewhere(reply, replies),
        "another thread of its source": lambda reply: elsewhere(
            reply, by_source[reply.thread.labels[reply.place].source]
        ),
        "the same thread": nearby,
    }
    found = {}
    for kind, candidates in kinds.items():
        if wrong := [(r, rng.choice(others)) for r in replies if (others := candidates(r))]:
            found[kind] = _score(annotator, [*((r, r.parent) for r, _ in wrong), *wrong])
    return found


def report(
    annotator: Annotator, threads: Sequence[Thread]
) -> dict[str, dict[str, Estimate | None]]:
    """Gives each corpus's AUC of a true parent against each kind of wrong one."""
    return {
        corpus: {
            kind: each.auc(each.scores)
            for kind, each in swap_parents(
                annotator, [thread for thread in threads if thread.corpus == corpus]
            ).items()
        }
        for corpus in sorted({thread.corpus for thread in threads})
    }


def _score(annotator: Annotator, pairs: Sequence[tuple[_Reply, Turn]]) -> Swapped:
    turns, firsts = joined(
        [Turn(parent.text, tags=parent.tags), Turn(reply.thread.turns[reply.place].text, 0)]
        for reply, parent in pairs
    )
    scores = annotator.score(annotator.read(turns))
    rows, found = scores.replies.rows_of(np.add(firsts, 1)), scores.responsiveness
    threads = np.array([reply.thread.id for reply, _ in pairs])
    return Swapped(threads, found.scores[rows], found.relevance_logits[rows])
