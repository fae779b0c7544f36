"""Distillation: teachers' logits on the training threads, and on texts that nobody labelled."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rejoinder.tagging import Turn
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_training.corpus import Label, Taught, Thread

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\n")
_MOST_SENTENCES = 3


def with_fragments(threads: Iterable[Thread], seed: int) -> list[Thread]:
    """Each long comment gets an unlabelled sibling: a few of its sentences.

    A teacher knows its training texts by heart, so it has more to tell about new ones.
    """
    rng, grown = random.Random(seed), []
    for thread in threads:
        fragments: list[Turn] = []
        for turn in (thread.turns[place] for place in thread.labels):
            sentences = _SENTENCE_END.split(turn.text)
            if len(sentences) > 2:
                size = rng.randint(1, min(_MOST_SENTENCES, len(sentences) - 1))
                # Tags most often rest on how a comment opens or closes.
                first = rng.choice([0, len(sentences) - size, rng.randrange(len(sentences) - size)])
                fragments.append(replace(turn, text="\n\n".join(sentences[first : first + size])))
        grown.append(replace(thread, turns=[*thread.turns, *fragments]))
    return grown


def taught(threads: Iterable[Thread], teachers: Sequence[LocalTagger]) -> list[Thread]:
    """Every comment's label gets the teachers' mean logits. One that had none gets only those."""
    found = []
    for thread in threads:
        answers = [teacher.run(thread.turns, teacher.calibration) for teacher in teachers]
        labels = dict(thread.labels)
        for place, (tagging, _) in answers[0].items():
            logits = np.mean([each[place][1] for each in answers], axis=0).round(3)
            label = labels.get(place, Label(None))
            labels[place] = replace(label, taught=Taught(tuple(logits.tolist()), tagging.tags))
        found.append(replace(thread, labels=labels))
    return found
