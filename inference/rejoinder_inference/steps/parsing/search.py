"""Builds unlabelled trees from scores. All texts advance in step, so each round is one batch."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from rejoinder_inference.arrays import Floats, Floats32, Indices

# A span's start, the place where it is split, and its end.
Cut = tuple[int, int, int]
CutScorer = Callable[[Indices], Floats32]  # from [cuts, 3] to [cuts]

_CUTS_A_ROUND = 4096


def split_top_down(edges: Indices, score: CutScorer) -> Indices:
    """Gives the cuts of the likeliest tree between each two edges, which start at 0.

    A tree's probability is that of its splits, each chosen among its span's. The paper searches
    with a beam, and this chart finds the best tree exactly.
    """
    sizes = np.diff(edges)
    room = edges[1:].repeat(sizes) - np.arange(edges[-1])  # from each unit to the next edge
    best = np.zeros((len(room), sizes.max() + 2))  # by a span's start and size
    left_sizes = np.ones(best.shape, np.int64)
    for size, starts, logits in _scored_spans(room, score):
        left = np.arange(1, size)
        shifted = logits - logits.max(1, keepdims=True)
        totals = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
        totals += best[starts[:, None], left] + best[starts[:, None] + left, size - left]
        best[starts, size], left_sizes[starts, size] = totals.max(1), totals.argmax(1) + 1

    found, starts, ends = [], edges[:-1], edges[1:]
    while len(starts):
        starts, ends = (each[ends - starts > 1] for each in (starts, ends))
        splits = starts + left_sizes[starts, ends - starts]
        found.append(np.column_stack([starts, splits, ends]))
        starts, ends = np.concatenate([starts, splits]), np.concatenate([splits, ends])
    return np.concatenate(found)


def _scored_spans(room: Indices, score: CutScorer) -> Iterator[tuple[int, Indices, Floats]]:
    """Gives each size from 3 up, the starts of its spans, and their splits' scores."""
    waiting: dict[int, tuple[Indices, Indices]] = {}
    longest = int(room.max())
    for size in range(3, longest + 1):
        starts = np.flatnonzero(room >= size)
        offsets = np.array([(0, left, size) for left in range(1, size)])
        waiting[size] = starts, (starts[:, None, None] + offsets).reshape(-1, 3)
        counts = [len(cuts) for _, cuts in waiting.values()]
        if size == longest or sum(counts) >= _CUTS_A_ROUND:
            scores = score(np.concatenate([cuts for _, cuts in waiting.values()]))
            blocks = np.split(scores.astype(np.float64), np.cumsum(counts[:-1], dtype=int))
            for (waited, (starts, _)), block in zip(waiting.items(), blocks, strict=True):
                yield waited, starts, block.reshape(len(starts), -1)
            waiting = {}


def join_bottom_up(texts: Sequence[Sequence[int]], score: CutScorer) -> Indices:
    """Joins each text's likeliest neighbours until one span is left. A text is its spans' edges."""
    rows = [_Row(edges) for edges in texts if len(edges) > 2]
    found: list[Cut] = []
    while rows := [row for row in rows if row.neighbours]:
        cuts = [cut for row in rows for cut in row.unscored]
        scores = dict(
            zip(cuts, score(np.array(cuts, np.int64).reshape(-1, 3)).tolist(), strict=True)
        )
        found += [row.join_best(scores) for row in rows]
    return np.array(found, np.int64).reshape(-1, 3)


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
