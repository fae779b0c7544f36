"""A tagger's answers on labelled threads, beside the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from rejoinder.domain.tags import HOSTILE, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder_inference.calibration import Calibration, Floats
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_training.corpus import Thread
from rejoinder_training.metrics import Flags


@dataclass(frozen=True, slots=True)
class Predictions:
    """Arrays with a row for each labelled comment."""

    corpus: NDArray[np.str_]
    thread: NDArray[np.str_]
    is_top_level: Flags
    is_truncated: Flags
    words: NDArray[np.int_]
    raw_words: NDArray[np.int_]  # split on white space, quotes and all: the baseline
    logits: Floats  # [n, tags]
    given: Flags  # [n, tags]
    gold: Flags  # [n, tags]
    doubtful: Flags  # [n, tags]
    score: Floats
    rating: Floats  # NaN where unrated, or where the parent is unknown

    def __len__(self) -> int:
        return len(self.thread)

    def __getitem__(self, rows: Flags) -> "Predictions":
        return Predictions(*(getattr(self, field.name)[rows] for field in fields(self)))


def hostile_share(tags: Flags) -> float:
    return float(tags[:, [name in HOSTILE.tags for name in TAG_NAMES]].any(1).mean())


def join(parts: Sequence[Predictions]) -> Predictions:
    columns = ([getattr(part, field.name) for part in parts] for field in fields(Predictions))
    return Predictions(*map(np.concatenate, columns))


def predict(
    tagger: LocalTagger, threads: Sequence[Thread], calibration: Calibration
) -> Predictions:
    """Context tags are the model's own, never the gold ones."""
    rows = []
    for thread in threads:
        answers = tagger.run(thread.turns, calibration)
        for place, label in thread.labels.items():
            if label.tags is None:
                continue
            tagging, logits = answers[place]
            turn = thread.turns[place]
            rows.append(
                (
                    thread.corpus,
                    thread.id,
                    place in thread.top_level,
                    tagger.truncates(turn.text),
                    tagging.words,
                    len(turn.text.split()),
                    logits,
                    [name in tagging.tags for name in TAG_NAMES],
                    [name in label.tags for name in TAG_NAMES],
                    [name in label.doubtful for name in TAG_NAMES],
                    tagging.responsiveness,
                    np.nan if label.rating is None or turn.parent is None else label.rating,
                )
            )
    if not rows:
        raise RejoinderError("A split has no tag labels. Give a file with a tags column.")
    return Predictions(*map(np.array, zip(*rows, strict=True)))
