"""Training batches made of stretches of branches, so that a parent is encoded once."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rejoinder.domain.tagging import ancestors
from rejoinder.domain.text import Utterance, normalise
from rejoinder_inference.context import Reply
from rejoinder_inference.passages import Passage
from rejoinder_training.corpus import Label, Thread
from rejoinder_training.recipes import Recipe

_STRETCH = 4  # longer stretches save little more, and make a batch all one topic


@dataclass(frozen=True, slots=True)
class Example:
    reply: Reply[Utterance]
    label: Label
    by_people: bool

    @property
    def parent(self) -> Passage:
        return self.reply.context[-1:]


def stretches(threads: Sequence[Thread], context_size: int) -> list[list[Example]]:
    found = []
    for thread in threads:
        examples = _examples(thread, context_size)
        found += [examples[i : i + _STRETCH] for i in range(0, len(examples), _STRETCH)]
    return found


def _examples(thread: Thread, context_size: int) -> list[Example]:
    utterances = [normalise(turn.text) for turn in thread.turns]
    examples = []
    for place, label in sorted(thread.labels.items()):
        above = ancestors(thread.turns, place, context_size)
        reply = Reply(
            passage=(utterances[place],),
            context=tuple(utterances[i] for i in above),
            context_tags=[thread.labels.get(i, Label(None)).tags or frozenset() for i in above],
            speakers=[thread.turns[i].speaker for i in (*above, place)],
        )
        examples.append(Example(reply, label, thread.by_people))
    return examples


def epoch_batches(pool: Sequence[list[Example]], recipe: Recipe, epoch: int) -> list[list[Example]]:
    """The same for the same recipe and epoch, which is what lets a run resume."""
    rng = random.Random(f"{recipe.seed}:{epoch}")
    examples = [
        _with_dropout(example, recipe, rng)
        for stretch in rng.sample(pool, len(pool))
        for example in stretch
    ]
    return [examples[i : i + recipe.batch_size] for i in range(0, len(examples), recipe.batch_size)]


def _with_dropout(example: Example, recipe: Recipe, rng: random.Random) -> Example:
    reply = example.reply
    if rng.random() < recipe.context_dropout:
        return replace(example, reply=Reply(reply.passage, (), [], reply.speakers[-1:]))
    context_tags = [
        frozenset(tag for tag in sorted(tags) if rng.random() >= recipe.context_tag_dropout)
        for tags in reply.context_tags
    ]
    return replace(example, reply=replace(reply, context_tags=context_tags))
