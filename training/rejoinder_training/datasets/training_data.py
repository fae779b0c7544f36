"""What a run learns from, and the batches that it makes of that."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from rejoinder.domain.text import normalise
from rejoinder_inference.steps.languages import languages_of
from rejoinder_training.datasets.batches import Batch, epoch_batches, stretches
from rejoinder_training.datasets.chains import Chain
from rejoinder_training.datasets.corpus import Label, Thread
from rejoinder_training.datasets.treebanks.documents import Document
from rejoinder_training.datasets.treebanks.excerpts import epoch_excerpts
from rejoinder_training.recipes import Recipe

_EXCERPTS_A_BATCH = 4  # when the parser is trained alone


@dataclass(frozen=True, slots=True)
class TrainingData:
    """A task takes part in a run if there is something here for it to learn."""

    threads: Sequence[Thread] = ()
    documents: Sequence[Document] = ()
    # The rest is only for what is fitted once the encoder is frozen.
    dev: Sequence[Thread] = ()
    titles: Mapping[str, bool] = field(default_factory=dict)  # whether each makes a claim
    chains: Sequence[Chain] = ()
    everyday: Sequence[Thread] = ()  # randomly drawn and unlabelled

    @property
    def labels(self) -> Iterator[Label]:
        return (label for thread in self.threads for label in thread.labels.values())

    @property
    def has_tags(self) -> bool:
        return any(label.tags is not None for label in self.labels)

    @property
    def languages(self) -> tuple[str, ...]:
        texts = (thread.turns[place].text for thread in self.threads for place in thread.labels)
        return languages_of([*map(normalise, texts), *(d.text.utterance for d in self.documents)])

    def batches(self, recipe: Recipe) -> list[Batch]:
        """Gives every step of the run. The same recipe gives the same, which lets a run resume."""
        pool = stretches(self.threads, recipe.architecture.context_size if self.has_tags else 0)
        examples = []
        for epoch in range(math.ceil(recipe.epochs)):
            whole = epoch_batches(pool, recipe, epoch)
            examples += whole[: math.ceil(len(whole) * (recipe.epochs - epoch))]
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
