"""What N-CoDiP is told about a reply's ancestors, in training and in serving."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.architecture import OVERLAP_FEATURES, Architecture
from rejoinder_inference.arrays import Floats32

_COLUMN = {name: column for column, name in enumerate(TAG_NAMES)}
_UNTAGGED = len(TAG_NAMES)
NO_OVERLAP = (0.0,) * OVERLAP_FEATURES


class Context(NamedTuple):
    tags: Sequence[frozenset[str]]  # a set for each known ancestor
    speakers: Sequence[str | None]  # the ancestors', oldest first, then the reply's
    overlap: Sequence[float] = NO_OVERLAP


def context_features(contexts: Sequence[Context], architecture: Architecture) -> list[Floats32]:
    """Gives N-CoDiP's inputs after the two vectors."""
    label_shares = np.zeros((len(contexts), _UNTAGGED + 1), np.float32)
    turns = np.zeros((len(contexts), architecture.turn_features), np.float32)
    for row, (tags, speakers, _) in enumerate(contexts):
        if architecture.label_embeddings:
            columns = [
                column
                for given in tags or [frozenset()]
                for column in [_COLUMN[tag] for tag in given] or [_UNTAGGED]
            ]
            for column in columns:
                label_shares[row, column] += 1 / len(columns)
        if architecture.speaker_turns:
            turns[row] = speaker_turns(speakers, architecture.context_size + 1)
    has_context = np.array([[bool(context.tags)] for context in contexts], np.float32)
    overlap = np.array([context.overlap for context in contexts], np.float32)
    return [has_context, label_shares, overlap, turns]


def speaker_turns(speakers: Sequence[str | None], size: int) -> list[float]:
    """Gives a one-hot for each turn, numbering speakers as they appear. The reply's comes last."""
    numbers: dict[str | int, int] = {}
    one_hots = [0.0] * size * (size - len(speakers))
    for place, speaker in enumerate(speakers):
        number = numbers.setdefault(speaker or place, len(numbers))
        one_hots += [float(column == number) for column in range(size)]
    return one_hots
