"""A batch of texts laid end to end, so that one index names any token in it."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from rejoinder_inference.passages import WholeInput

TOKEN_FEATURES = 3


class Layout:
    def __init__(self, texts: Sequence[WholeInput]) -> None:
        self.texts = texts
        self.firsts = list(accumulate((len(text.token_starts) for text in texts), initial=0))
        # A unit must start at a paragraph's first token, and may at a word of the writer's prose.
        self.starts_paragraph = [False] * self.firsts[-1]
        self.may_start_unit = [starts for text in texts for starts in text.starts_word]
        for place, text in enumerate(texts):
            paragraphs = text.utterance.paragraphs
            edges = [*(self.token_at(place, p.start) for p in paragraphs), self.firsts[place + 1]]
            self.starts_paragraph[self.firsts[place]] = True
            for paragraph, (start, end) in zip(paragraphs, pairwise(edges), strict=True):
                if start < end:
                    self.starts_paragraph[start] = True
                    shut = end - start if paragraph.is_verbatim else 1
                    self.may_start_unit[start : start + shut] = [False] * shut
            self.may_start_unit[self.firsts[place]] = False

    def token_at(self, place: int, offset: int) -> int:
        """The first token that starts at or after this offset in that text."""
        return self.firsts[place] + bisect_left(self.texts[place].token_starts, offset)

    def features(self) -> list[tuple[bool, bool, bool]]:
        """What the tokeniser hides from the encoder: capitals, spaces and paragraphs."""
        around = [
            (text.utterance.text[start : start + 1], text.utterance.text[start - 1 : start])
            for text in self.texts
            for start in text.token_starts
        ]
        return [
            (letter.isupper(), before == " ", starts_paragraph)
            for (letter, before), starts_paragraph in zip(
                around, self.starts_paragraph, strict=True
            )
        ]
