"""What a run learns from, and the batches that it makes of that."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from rejoinder.domain.rst import Nuclearity
from rejoinder.domain.stance import Position
from rejoinder.domain.text import normalise
from rejoinder_inference.languages import languages_of
from rejoinder_training.batches import epoch_batches, stretches
from rejoinder_training.corpus import Thread
from rejoinder_training.objective import Batch
from rejoinder_training.parser.documents import Document
from rejoinder_training.parser.excerpts import epoch_excerpts
from rejoinder_training.recipes import Recipe
from rejoinder_training.stance.stages import Stages

_EXCERPTS_A_BATCH = 4  # when the parser is trained alone


@dataclass(frozen=True, slots=True)
class Lessons:
    """A model is trained if there are labels for it here."""

    threads: Sequence[Thread] = ()
    documents: Sequence[Document] = ()

    @property
    def has_tags(self) -> bool:
        return any(label.tags is not None for t in self.threads for label in t.labels.values())

    @property
    def positions(self) -> list[Position]:
        labels = (label for thread in self.threads for label in thread.labels.values())
        return [position for label in labels for position in label.positions.values()]

    @property
    def relations(self) -> tuple[tuple[str, Nuclearity], ...]:
        joins = (join for document in self.documents for join in document.text.tree.joins)
        return tuple(sorted({(join.relation, join.nuclearity) for join in joins}))

    @property
    def languages(self) -> tuple[str, ...]:
        texts = (thread.turns[place].text for thread in self.threads for place in thread.labels)
        return languages_of([*map(normalise, texts), *(d.text.utterance for d in self.documents)])

    def for_encoder(self, recipe: Recipe) -> "Lessons":
        """Without the positions that are kept for the thread layer."""
        kept = {thread.id for thread in Stages.of(self.threads, recipe.unseen_share).thread}
        threads = [t.without_positions() if t.id in kept else t for t in self.threads]
        return replace(self, threads=threads)

    def batches(self, recipe: Recipe) -> list[Batch]:
        """Every step of the run. The same recipe gives the same, which lets a run resume."""
        pool = stretches(self.threads, recipe.architecture.context_size if self.has_tags else 0)
        examples = [b for epoch in range(recipe.epochs) for b in epoch_batches(pool, recipe, epoch)]
        epochs = range(recipe.treebank_epochs)
        excerpts = [e for epoch in epochs for e in epoch_excerpts(self.documents, recipe, epoch)]
        steps = len(examples) or math.ceil(len(excerpts) / _EXCERPTS_A_BATCH)
        return [
            Batch(
                examples[step] if examples else (),
                excerpts[step * len(excerpts) // steps : (step + 1) * len(excerpts) // steps],
            )
            for step in range(steps)
        ]

    def fingerprint(self, recipe: Recipe) -> str:
        threads = [
            [(turn.text, turn.parent, thread.labels.get(i)) for i, turn in enumerate(thread.turns)]
            for thread in self.threads
        ]
        run = [recipe, threads, [document.text for document in self.documents]]
        return hashlib.sha256(msgspec.json.encode(run, order="deterministic")).hexdigest()
