"""The one way from text to the encoder's inputs."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tokenizers import Tokenizer

from rejoinder.domain.text import Utterance

# One utterance, or several ancestors that are read together, oldest first.
Passage = tuple[Utterance, ...]

SURFACE_FEATURES = 8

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
    starts_word: list[bool]


class PassageReader:
    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A comment that spells out "[SEP]" is text, not a separator.
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self._cls, self._sep = tokenizer.encode("").ids
        self._room = max_tokens - 2

    def read(self, passage: Passage) -> PassageInput:
        ids: list[int] = []
        for utterance in passage:
            ids += [self._sep, *self.tokenizer.encode(utterance.text, add_special_tokens=False).ids]
        return self._input(ids[1:], passage[-1], keeps_middle=False)

    def read_whole(self, utterance: Utterance) -> WholeInput:
        """As `read` does, with further windows over the middle of a long text."""
        tokens = self.tokenizer.encode(utterance.text, add_special_tokens=False)
        # Some tokenisers count a word's space as its start.
        starts = [start + (utterance.text[start] == " ") for start, _ in tokens.offsets]
        starts_word = [word != before for before, word in pairwise([None, *tokens.word_ids])]
        passage = self._input(tokens.ids, utterance, keeps_middle=True)
        return WholeInput(utterance, passage, starts or [0], starts_word or [True])

    def _input(self, ids: list[int], last: Utterance, keeps_middle: bool) -> PassageInput:
        room, head = self._room, int(self._room * _HEAD_SHARE)
        is_truncated = len(ids) > room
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
        return PassageInput(marked, stretches, _surface(last), is_truncated)


def _surface(utterance: Utterance) -> list[float]:
    """What truncation and lower-casing hide from the encoder, scaled to about 0 to 2."""
    own = utterance.own_text
    shouted = sum(word.isupper() and len(word) > 2 for word in own.split())
    return [
        math.log1p(utterance.words) / 3,
        math.log1p(utterance.quotes),
        float(utterance.quotes >= 3),
        math.log1p(utterance.links),
        math.log1p(own.count("?")),
        math.log1p(own.count("!")),
        math.log1p(shouted),
        float(own.endswith("?")),
    ]
