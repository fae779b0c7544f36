"""The one way from text to the encoder's inputs, in training and in serving."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from rejoinder.domain.text import Utterance
from rejoinder_inference.architecture import SURFACE_FEATURES, Architecture
from rejoinder_inference.arrays import Indices, Rows

# One utterance, or several ancestors that are read together, oldest first.
Passage = tuple[Utterance, ...]

# A tag often rests on the last sentence, so a long passage loses its middle.
_HEAD_SHARE = 0.625
# The tokens at a window's cut edge lack their neighbours, so another window speaks for them.
_MARGIN_SHARE = 1 / 16


class Stretch(NamedTuple):
    """Tokens whose states come from one window."""

    window: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class PassageInput:
    windows: list[list[int]]  # the first gives the passage's vector
    stretches: list[Stretch]  # in the order of the text
    surface: list[float]
    is_truncated: bool


@dataclass(frozen=True, slots=True)
class WholeInput:
    """An utterance with a state for every token, and where each token stands in its text."""

    utterance: Utterance
    passage: PassageInput
    token_starts: list[int]
    word_numbers: Sequence[int | None]


class PassageReader:
    def __init__(self, tokenizer: Tokenizer, architecture: Architecture) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A comment that spells out "[SEP]" is text, not a separator.
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self._cls, self._sep = tokenizer.encode("").ids
        self._architecture = architecture

    def read(self, passage: Passage, max_tokens: int | None = None) -> PassageInput:
        ids: list[int] = []
        for utterance in passage:
            ids += [self._sep, *self.tokenizer.encode(utterance.text, add_special_tokens=False).ids]
        return self._input(ids[1:], passage[-1], max_tokens, keeps_middle=False)

    def read_whole(self, utterance: Utterance) -> WholeInput:
        """Reads as `read` does, with further windows over the middle of a long text."""
        text = utterance.text
        tokens = self.tokenizer.encode(text, add_special_tokens=False)
        # Some tokenisers count a word's space as its start.
        starts = [start + (text[start] == " ") for start, _ in tokens.offsets]
        passage = self._input(tokens.ids, utterance, None, keeps_middle=True)
        return WholeInput(utterance, passage, starts or [0], tokens.word_ids or [0])

    def _input(
        self, ids: list[int], last: Utterance, max_tokens: int | None, keeps_middle: bool
    ) -> PassageInput:
        room = min(self._architecture.max_tokens, max_tokens or self._architecture.max_tokens) - 2
        head, is_truncated = int(room * _HEAD_SHARE), len(ids) > room
        windows = [ids[:head] + ids[head - room :] if is_truncated else ids]
        # Where the tokeniser knows nothing in a text, the closing mark stands for it.
        stretches = [Stretch(0, 1, 1 + max(len(windows[0]), 1))]
        if is_truncated and keeps_middle:
            margin = int(room * _MARGIN_SHARE)
            first, last_end = head - margin, len(ids) - (room - head) + margin
            stretches = [Stretch(0, 1, 1 + first)]
            for start in range(first, last_end, room - 2 * margin):
                end = min(start + room - 2 * margin, last_end)
                stretches.append(Stretch(len(windows), 1 + margin, 1 + margin + end - start))
                windows.append(ids[start - margin : end + margin])
            stretches.append(Stretch(0, 1 + head + margin, 1 + room))
        marked = [[self._cls, *window, self._sep] for window in windows]
        surface = _surface(last) if self._architecture.surface_features else _NO_SURFACE
        return PassageInput(marked, stretches, surface, is_truncated)


class Packed:
    """Passages' windows laid end to end, and where each passage is in the encoder's outputs."""

    def __init__(self, passages: Sequence[PassageInput]) -> None:
        windows = [window for passage in passages for window in passage.windows]
        lengths = list(map(len, windows))
        counts = [len(passage.windows) for passage in passages]
        self.inputs: list[Rows] = [
            np.fromiter(chain.from_iterable(windows), np.int32, sum(lengths)),
            np.array(lengths, np.int32),
            np.array([passage.surface for passage in passages], np.float32).repeat(counts, axis=0),
        ]
        self.first_windows = list(accumulate(counts[:-1], initial=0))
        self._passages = passages
        self._first_tokens = list(accumulate(lengths, initial=0))

    def token_rows(self, first_passage: int = 0) -> Indices:
        """Gives the rows of the states that stand for the texts' tokens, in the texts' order."""
        pairs = list(zip(self._passages, self.first_windows, strict=True))[first_passage:]
        starts, sizes = np.array(
            [
                (self._first_tokens[first + window] + start, end - start)
                for passage, first in pairs
                for window, start, end in passage.stretches
            ]
        ).T
        rows: Indices = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
        return rows


_NO_SURFACE = [0.0] * SURFACE_FEATURES


def _surface(utterance: Utterance) -> list[float]:
    """Counts what truncation and lower-casing hide from the encoder, scaled to about 0 to 2."""
    own = utterance.own_text
    words = own.split()
    shouted = sum(len(word) > 2 for word in filter(str.isupper, words))
    return [
        math.log1p(len(words)) / 3,
        math.log1p(utterance.quotes),
        float(utterance.quotes >= 3),
        math.log1p(utterance.links),
        math.log1p(own.count("?")),
        math.log1p(own.count("!")),
        math.log1p(shouted),
        float(own.endswith("?")),
    ]
