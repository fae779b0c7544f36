"""Builds unlabelled trees from scores. All texts advance in step, so each round is one batch."""

import heapq
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from rejoinder.domain.rst import Span

# A span's start, the place where it is split, and its end.
Cut = tuple[int, int, int]
Scorer = Callable[[Sequence[Cut]], list[float]]


class _Hypothesis(NamedTuple):
    log_probability: float
    cuts: tuple[Cut, ...]
    pending: tuple[Span, ...]  # still to be split, the last one first


def split_top_down(spans: Sequence[Span], score: Scorer, beam_width: int) -> list[Cut]:
    """The cuts of the likeliest tree found for each span. A width of 1 is greedy."""
    beams = [[_Hypothesis(0.0, (), (span,))] for span in spans if span[1] - span[0] > 1]
    choices: dict[Span, list[tuple[float, int]]] = {}
    found: list[Cut] = []
    while beams:
        wanted = {h.pending[-1]: None for beam in beams for h in beam}
        choices |= _choices([span for span in wanted if span not in choices], score, beam_width)
        beams = [_advance(beam, choices, beam_width) for beam in beams]
        # Every tree of a span has as many cuts, so a beam's hypotheses end together.
        found += [cut for beam in beams if not beam[0].pending for cut in beam[0].cuts]
        beams = [beam for beam in beams if beam[0].pending]
    return found


def _choices(
    spans: Sequence[Span], score: Scorer, most: int
) -> dict[Span, list[tuple[float, int]]]:
    """Each span's best splits, with their log probabilities."""
    cuts = [(start, split, end) for start, end in spans for split in range(start + 1, end)]
    scores = iter(score(cuts) if cuts else ())
    choices = {}
    for start, end in spans:
        logits = list(islice(scores, end - start - 1))
        peak = max(logits)
        total = peak + math.log(sum(math.exp(logit - peak) for logit in logits))
        splits = [(logit - total, split) for split, logit in enumerate(logits, start + 1)]
        choices[start, end] = heapq.nlargest(most, splits)
    return choices


def _advance(
    beam: list[_Hypothesis], choices: Mapping[Span, list[tuple[float, int]]], width: int
) -> list[_Hypothesis]:
    steps = [
        (hypothesis.log_probability + gain, split, place)
        for place, hypothesis in enumerate(beam)
        for gain, split in choices[hypothesis.pending[-1]]
    ]
    advanced = []
    for log_probability, split, place in heapq.nlargest(width, steps):
        _, cuts, (*pending, (start, end)) = beam[place]
        pending += [(i, j) for i, j in ((split, end), (start, split)) if j - i > 1]
        advanced.append(_Hypothesis(log_probability, (*cuts, (start, split, end)), tuple(pending)))
    return advanced


def join_bottom_up(texts: Sequence[Sequence[int]], score: Scorer) -> list[Cut]:
    """Joins each text's likeliest neighbours until one span is left. A text is its spans' edges."""
    rows = [_Row(edges) for edges in texts]
    found: list[Cut] = []
    while rows := [row for row in rows if row.neighbours]:
        cuts = [cut for row in rows for cut in row.unscored]
        scores = dict(zip(cuts, score(cuts), strict=True))
        found += [row.join_best(scores) for row in rows]
    return found


class _Row:
    def __init__(self, edges: Sequence[int]) -> None:
        self.unscored: list[Cut] = list(zip(edges, edges[1:], edges[2:], strict=False))
        self.neighbours = {split: (start, end) for start, split, end in self.unscored}
        self._heap: list[tuple[float, Cut]] = []

    def join_best(self, scores: Mapping[Cut, float]) -> Cut:
        for cut in self.unscored:
            heapq.heappush(self._heap, (-scores[cut], cut))
        while True:
            start, split, end = heapq.heappop(self._heap)[1]
            if self.neighbours.get(split) == (start, end):  # otherwise a side has grown since
                break
        del self.neighbours[split]
        self.unscored = []
        if start in self.neighbours:
            self.unscored.append((self.neighbours[start][0], start, end))
        if end in self.neighbours:
            self.unscored.append((start, end, self.neighbours[end][1]))
        self.neighbours |= {k: (i, j) for i, k, j in self.unscored}
        return start, split, end
