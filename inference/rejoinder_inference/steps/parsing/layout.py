"""A batch of texts laid end to end, so that one index names any token or unit in it."""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from rejoinder_inference.arrays import Floats32, Indices
from rejoinder_inference.steps.passages import WholeInput


class Layout:
    def __init__(self, texts: Sequence[WholeInput]) -> None:
        self.texts = texts
        counts = [len(text.token_starts) for text in texts]
        self.firsts = np.cumsum([0, *counts])  # each text's first token, then the number of tokens
        # With a line break before each text, so that every token has a character before it.
        joined = "".join(f"\n{text.utterance.text}" for text in texts) + "\n"
        self._characters = np.frombuffer(joined.encode("utf-32-le", "replace"), "<U1")
        self._bases = list(accumulate((len(t.utterance.text) + 1 for t in texts), initial=1))
        self.offsets = np.fromiter(chain.from_iterable(t.token_starts for t in texts), np.int64)
        self._starts = self.offsets + np.repeat(self._bases[:-1], counts)

        # A unit must start at a paragraph's first token, and may at a word of the writer's prose.
        paragraphs = [(n, p) for n, text in enumerate(texts) for p in text.utterance.paragraphs]
        edges = self.tokens_at([(place, paragraph.start) for place, paragraph in paragraphs])
        ends_of_texts = self.firsts[[place + 1 for place, _ in paragraphs]]
        ends = np.minimum(np.append(edges, len(self.offsets))[1:], ends_of_texts)
        self.starts_paragraph = np.zeros(len(self.offsets), bool)
        self.starts_paragraph[np.r_[self.firsts[:-1], edges[edges < ends]]] = True
        words = np.fromiter(chain.from_iterable(text.word_numbers for text in texts), np.int64)
        self.may_start_unit = (np.diff(words, prepend=-1) != 0) & ~self.starts_paragraph
        for (_, paragraph), start, end in zip(paragraphs, edges, ends, strict=True):
            if paragraph.is_verbatim:
                self.may_start_unit[start:end] = False

    def tokens_at(self, offsets: Sequence[tuple[int, int]]) -> Indices:
        """Finds the first token that starts at or after each (text's place, offset)."""
        wanted = np.array([self._bases[place] + at for place, at in offsets], np.int64)
        return np.searchsorted(self._starts, wanted)

    def features(self) -> Floats32:
        """Gives what the tokeniser hides from the encoder: capitals, spaces and paragraphs."""
        letter, before = self._characters[self._starts], self._characters[self._starts - 1]
        columns = np.strings.isupper(letter), before == " ", self.starts_paragraph
        return np.column_stack(columns).astype(np.float32)


def spans_of_units(starts: Indices, tokens: int) -> Indices:
    """Gives each unit's first and last token."""
    return np.column_stack([starts, np.append(starts[1:], tokens) - 1])


def sides_of_cuts(cuts: Indices) -> tuple[Indices, Floats32]:
    """Turns each (start, split, end) into its sides' first and last units, and their sizes."""
    return cuts[:, [0, 1, 1, 2]] - np.array([0, 1, 0, 1], np.int64), np.diff(cuts).astype(
        np.float32
    )
