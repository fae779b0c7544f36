"""The one way from text to the encoder's inputs."""

import math
from dataclasses import dataclass

from tokenizers import Tokenizer

from rejoinder.text import Utterance

# One utterance, or several ancestors that are read together, oldest first.
Passage = tuple[Utterance, ...]

SURFACE_FEATURES = 8

# A tag often rests on the last sentence, so a long passage loses its middle.
_HEAD_SHARE = 0.625


@dataclass(frozen=True, slots=True)
class PassageInput:
    token_ids: list[int]
    surface: list[float]
    is_truncated: bool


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
        ids = ids[1:]
        is_truncated = len(ids) > self._room
        if is_truncated:
            head = int(self._room * _HEAD_SHARE)
            ids = ids[:head] + ids[head - self._room :]
        return PassageInput([self._cls, *ids, self._sep], _surface(passage[-1]), is_truncated)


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
