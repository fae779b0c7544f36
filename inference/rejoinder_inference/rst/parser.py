"""From token states to trees: segment, split inside paragraphs, join paragraphs, label."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from rejoinder.domain.rst import Join, Tree
from rejoinder_inference.layers import Array, concat
from rejoinder_inference.passages import WholeInput
from rejoinder_inference.rst.layout import Layout
from rejoinder_inference.rst.network import ParserNetwork
from rejoinder_inference.rst.search import join_bottom_up, split_top_down

BEAM_WIDTH = 20

# The search is quadratic, so a wall of text is taken as several paragraphs.
_MOST_UNITS_A_PARAGRAPH = 64


def parse(
    network: ParserNetwork,
    texts: Sequence[WholeInput],
    states: Sequence[Array],
    beam_width: int = BEAM_WIDTH,
) -> list[Tree]:
    layout = Layout(texts)
    tokens = network.read_tokens(concat(states), layout)
    start_logits: list[float] = network.start_logits(tokens).tolist()
    starts = [
        token
        for token, logit in enumerate(start_logits)
        if layout.starts_paragraph[token] or (layout.may_start_unit[token] and logit > 0)
    ]
    units = network.read_units(tokens, [*starts, len(tokens)])

    first_units = [bisect_left(starts, token) for token in layout.firsts]
    paragraphs = [
        _paragraph_edges(range(*span), starts, layout, start_logits)
        for span in pairwise(first_units)
    ]
    inside = [span for edges in paragraphs for span in pairwise(edges)]
    cuts = split_top_down(inside, lambda cuts: units.split_logits(cuts).tolist(), beam_width)
    cuts += join_bottom_up(paragraphs, lambda cuts: units.join_logits(cuts).tolist())

    joins: list[list[Join]] = [[] for _ in texts]
    for cut, label in zip(cuts, units.label_logits(cuts).argmax(-1).tolist(), strict=True):
        place = bisect_right(first_units, cut[0]) - 1
        start, split, end = (unit - first_units[place] for unit in cut)
        joins[place].append(Join(start, split, end, *network.shape.labels[label]))

    trees = []
    for place, text in enumerate(texts):
        later = starts[first_units[place] + 1 : first_units[place + 1]]
        offsets = [text.token_starts[token - layout.firsts[place]] for token in later]
        trees.append(Tree.of([0, *offsets, len(text.utterance.text)], joins[place]))
    return trees


def _paragraph_edges(
    units: range, starts: Sequence[int], layout: Layout, start_logits: Sequence[float]
) -> list[int]:
    edges = [units.start]
    for edge in [*(u for u in units[1:] if layout.starts_paragraph[starts[u]]), units.stop]:
        while edge - edges[-1] > _MOST_UNITS_A_PARAGRAPH:
            near = range(_MOST_UNITS_A_PARAGRAPH // 2, _MOST_UNITS_A_PARAGRAPH)
            edges.append(max((edges[-1] + n for n in near), key=lambda u: start_logits[starts[u]]))
        edges.append(edge)
    return edges
