"""A model's answers on labelled threads, beside the labels."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.tags import HOSTILE, TAG_NAMES
from rejoinder.domain.text import normalise
from rejoinder.errors import RejoinderError
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.arrays import Flags, Floats, Indices, Rows
from rejoinder_inference.calibration import Calibration
from rejoinder_training.datasets.corpus import Thread, joined, labelled_places

SIDES = ("agree", "disagree")


@dataclass(frozen=True, slots=True)
class Gold:
    """Arrays with a row for each labelled comment. What is not labelled is NaN."""

    corpus: NDArray[np.str_]
    source: NDArray[np.str_]
    thread: NDArray[np.str_]
    by_people: Flags
    is_invented: Flags
    is_random: Flags
    is_top_level: Flags
    is_truncated: Flags
    raw_words: Indices  # split on white space, quotes and all: the baseline
    has_tags: Flags
    gold: Flags  # [n, tags]
    doubtful: Flags  # [n, tags]
    rating: Floats  # NaN too where the parent is unknown
    gold_abuse: Floats  # [n, kinds]
    gold_sides: Floats  # [n, SIDES]


@dataclass(frozen=True, slots=True)
class Predictions(Gold):
    logits: Rows  # [n, tags]
    given: Flags  # [n, tags]
    score: Floats
    substance_terms: Floats
    abuse_logits: Rows  # [n, kinds or more]; NaN from a model without those heads
    given_abuse: Flags  # [n, kinds]

    def __len__(self) -> int:
        return len(self.thread)

    def __getitem__(self, rows: Flags) -> "Predictions":
        return Predictions(*(getattr(self, field.name)[rows] for field in fields(self)))


class LabelledSet:
    """Threads that are encoded once, and can then be scored under any calibration."""

    def __init__(self, annotator: Annotator, threads: Sequence[Thread]) -> None:
        if not any(thread.labels for thread in threads):
            raise RejoinderError("A split has no labels. Give a file with a tags column.")
        self._annotator = annotator
        turns, _ = joined(thread.turns for thread in threads)
        self._replies = annotator.read(turns)
        self._rows = self._replies.rows_of(labelled_places(threads))
        rows = (self._gold(thread, place) for thread in threads for place in thread.labels)
        self._labels = list(map(np.array, zip(*rows, strict=True)))

    def predict(self, calibration: Calibration | None = None) -> Predictions:
        """Context tags are the model's own, never the gold ones."""
        scores = self._annotator.score(self._replies, calibration)
        no_abuse = np.full((len(self._replies), len(ABUSE_KINDS)), np.nan)
        answers = (
            scores.tags.logits,
            scores.tags.given,
            scores.responsiveness.scores,
            scores.responsiveness.terms,
            scores.abuse.logits if scores.abuse else no_abuse,
            scores.abuse.given if scores.abuse else no_abuse > 0,
        )
        return Predictions(*self._labels, *(rows[self._rows] for rows in answers))

    def _gold(self, thread: Thread, place: int) -> tuple[object, ...]:
        turn, label = thread.turns[place], thread.labels[place]
        return (
            thread.corpus,
            label.source,
            thread.id,
            thread.by_people,
            thread.is_invented,
            label.is_random,
            turn.is_top_level,
            self._annotator.encoder.reader.read((normalise(turn.text),)).is_truncated,
            len(turn.text.split()),
            label.tags is not None,
            [name in (label.tags or ()) for name in TAG_NAMES],
            [name in label.doubtful for name in TAG_NAMES],
            np.nan if label.rating is None or turn.parent is None else label.rating,
            [label.targets.get(kind, np.nan) for kind in ABUSE_KINDS],
            [label.targets.get(side, np.nan) for side in SIDES],
        )


def has_any(tags: Flags, names: frozenset[str]) -> Flags:
    return np.asarray(tags[:, [name in names for name in TAG_NAMES]].any(1))


def hostile_share(tags: Flags) -> float:
    return float(has_any(tags, HOSTILE.tags).mean())


def join(parts: Sequence[Predictions]) -> Predictions:
    columns = ([getattr(part, field.name) for part in parts] for field in fields(Predictions))
    return Predictions(*map(np.concatenate, columns))
