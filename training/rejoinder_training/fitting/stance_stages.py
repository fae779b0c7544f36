"""Which training threads each part of the stance model learns from."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from rejoinder_training.datasets.corpus import Thread

_FEWEST_UNSEEN_TEXTS = 300
_MOST_TEXTS_FOR_TREE = 3000  # the Tree-LSTM is small, and encoding every node is slow


@dataclass(frozen=True, slots=True)
class Stages:
    tree: Sequence[Thread]  # a sample of those that the base classifier learnt from
    thread: Sequence[Thread]  # those kept from it. A small set spares none

    @classmethod
    def of(cls, training: Sequence[Thread], unseen_share: float) -> "Stages":
        # A corpus without premises has no threads either, so it serves only if there is no other.
        training = list(filter(_has_premises, training)) or training
        lots = {thread.id: random.Random(thread.id).random() for thread in training}
        unseen = [thread for thread in training if lots[thread.id] < unseen_share]
        if sum(map(_texts, unseen)) < _FEWEST_UNSEEN_TEXTS:
            unseen, unseen_share = [], 0
        seen = sorted((t for t in training if lots[t.id] >= unseen_share), key=lambda t: lots[t.id])
        before = accumulate(map(_texts, seen), initial=0)
        return cls(
            [t for t, n in zip(seen, before, strict=False) if n < _MOST_TEXTS_FOR_TREE], unseen
        )


def _texts(thread: Thread) -> int:
    return sum(bool(label.positions) for label in thread.labels.values())


def _has_premises(thread: Thread) -> bool:
    return any(premise for x in thread.labels.values() for _, premise in x.positions.values())
