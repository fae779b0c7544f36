"""Training batches made of stretches of branches, so that a parent is encoded once."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from rejoinder.domain.tagging import ancestors
from rejoinder.domain.text import Utterance, normalise
from rejoinder_inference.steps.passages import Passage
from rejoinder_training.datasets.corpus import Label, Thread
from rejoinder_training.datasets.treebanks.documents import Annotated
from rejoinder_training.recipes import Recipe

_STRETCH = 4  # longer stretches save little more, and make a batch all one topic


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled comment in its thread."""

    thread: Thread
    place: int
    above: Sequence[int]  # its ancestors' places, oldest first
    utterances: Sequence[Utterance]  # of the whole thread

    @property
    def label(self) -> Label:
        return self.thread.labels[self.place]

    @property
    def reply(self) -> Passage:
        return (self.utterances[self.place],)

    @property
    def context(self) -> Passage:
        """At k = 1 this is the parent's own passage. It is empty where no ancestor is known."""
        return tuple(self.utterances[place] for place in self.above)

    @property
    def parent(self) -> Passage:
        return self.context[-1:]


@dataclass(frozen=True, slots=True)
class Batch:
    examples: Sequence[Example]
    excerpts: Sequence[Annotated]


def stretches(threads: Sequence[Thread], context_size: int) -> list[list[Example]]:
    found = []
    for thread in threads:
        utterances = [normalise(turn.text) for turn in thread.turns]
        examples = [
            Example(thread, place, ancestors(thread.turns, place, context_size), utterances)
            for place in sorted(thread.labels)
        ]
        found += [examples[i : i + _STRETCH] for i in range(0, len(examples), _STRETCH)]
    return found


def epoch_batches(pool: Sequence[list[Example]], recipe: Recipe, epoch: int) -> list[list[Example]]:
    """Gives the same for the same recipe and epoch, which is what lets a run resume."""
    # Each stretch has its own phase, so one that is drawn in part comes round evenly.
    phases = random.Random(recipe.seed)
    drawn = []
    for stretch in pool:
        phase, repeats = phases.random(), stretch[0].thread.repeats
        before, after = (math.floor(phase + repeats * n) for n in (epoch, epoch + 1))
        drawn += [stretch] * (after - before)
    random.Random(f"{recipe.seed}:{epoch}").shuffle(drawn)
    examples = [example for stretch in drawn for example in stretch]
    return [examples[i : i + recipe.batch_size] for i in range(0, len(examples), recipe.batch_size)]
