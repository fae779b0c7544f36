"""From token states to trees: segment, split inside paragraphs, join paragraphs, label."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from rejoinder.domain.rst import Join, Tree
from rejoinder.domain.text import Utterance
from rejoinder_inference.architecture import ParserShape
from rejoinder_inference.arrays import Floats32, Indices, Rows
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import Runtime
from rejoinder_inference.steps.encoding import Encoded, TextEncoder
from rejoinder_inference.steps.parsing.layout import Layout, sides_of_cuts, spans_of_units
from rejoinder_inference.steps.parsing.search import join_bottom_up, split_top_down

# The search is cubic, so a wall of text is taken as several paragraphs.
_MOST_UNITS_A_PARAGRAPH = 64
_CUTS_A_CALL = 8192


class Parser:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self._labels = model.shape("rst_parser", ParserShape).labels
        self._runtime = runtime

    def parse_all(
        self, encoder: TextEncoder, utterances: Iterable[Utterance]
    ) -> dict[Utterance, Tree]:
        trees: dict[Utterance, Tree] = {}
        for group in encoder.utterances(utterances):
            trees |= zip((each.text.utterance for each in group), self.parse(group), strict=True)
        return trees

    def parse(self, encoded: Sequence[Encoded]) -> list[Tree]:
        layout, run = Layout([each.text for each in encoded]), self._runtime.run
        states = np.concatenate([each.tokens for each in encoded])
        tokens, logits = run("rst_parser.segment", states, layout.features())
        is_start = layout.starts_paragraph | (layout.may_start_unit & (logits[:, 0] > 0))
        starts = np.flatnonzero(is_start)
        units = run("rst_parser.read_units", tokens, spans_of_units(starts, len(tokens)))

        edges = _paragraph_edges(np.flatnonzero(layout.starts_paragraph[starts]), logits[starts, 0])
        first_units = starts.searchsorted(layout.firsts)
        listed, first_edges = edges.tolist(), edges.searchsorted(first_units).tolist()
        paragraphs = [listed[first : last + 1] for first, last in pairwise(first_edges)]
        inside = split_top_down(edges, lambda cuts: self._score("forward", units, cuts)[:, 0])
        above = join_bottom_up(paragraphs, lambda cuts: self._score("forward", units, cuts)[:, 1])
        joins = self._label(np.concatenate([inside, above]), units, first_units)

        offsets = layout.offsets[starts].tolist()
        return [
            Tree((0, *offsets[first + 1 : end], len(text.utterance.text)), tuple(own))
            for text, (first, end), own in zip(
                layout.texts, pairwise(first_units.tolist()), joins, strict=True
            )
        ]

    def _label(
        self, cuts: Indices, units: Sequence[Rows], first_units: Indices
    ) -> list[list[Join]]:
        """Gives each text's joins, in the order that a tree keeps them."""
        cuts = cuts[np.lexsort([cuts[:, 0], cuts[:, 2] - cuts[:, 0]])]
        labels = self._score("label", units, cuts).argmax(1).tolist()
        texts = first_units.searchsorted(cuts[:, 0], "right") - 1
        joins: list[list[Join]] = [[] for _ in first_units[1:]]
        within = (cuts - first_units[texts, None]).tolist()
        for text, (start, split, end), label in zip(texts.tolist(), within, labels, strict=True):
            joins[text].append(Join(start, split, end, *self._labels[label]))
        return joins

    def _score(self, method: str, units: Sequence[Rows], cuts: Indices) -> Floats32:
        parts: list[Rows] = []
        for first in range(0, len(cuts), _CUTS_A_CALL):
            sides, sizes = sides_of_cuts(cuts[first : first + _CUTS_A_CALL])
            # Only the units at the cuts' edges are sent, however long the spans between them.
            used, sides = np.unique(sides, return_inverse=True)
            inputs = *(rows[used] for rows in units), sides.reshape(-1, 4), sizes
            parts += self._runtime.run(f"rst_parser.{method}", *inputs)
        return np.concatenate(parts) if parts else np.zeros((0, 2), np.float32)


def _paragraph_edges(first_units: Indices, start_logits: Floats32) -> Indices:
    """Cuts a long paragraph where the segmenter was surest that a unit starts."""
    edges, least = [0], _MOST_UNITS_A_PARAGRAPH // 2
    for edge in [*first_units[1:].tolist(), len(start_logits)]:
        while edge - edges[-1] > _MOST_UNITS_A_PARAGRAPH:
            near = start_logits[edges[-1] + least : edges[-1] + _MOST_UNITS_A_PARAGRAPH]
            edges.append(edges[-1] + least + int(near.argmax()))
        edges.append(edge)
    return np.array(edges)
