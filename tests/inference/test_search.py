import math
import random
from functools import cache
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rejoinder_inference.steps.parsing.search import join_bottom_up, split_top_down


def scorer(seed):
    return lambda cuts: np.array(
        [random.Random(repr((seed, *map(int, c)))).gauss(0, 2) for c in cuts]
    )


def log_probability(score, start, split, end):
    logits = score([(start, k, end) for k in range(start + 1, end)])
    return logits[split - start - 1] - math.log(sum(map(math.exp, logits)))


@given(st.integers(), st.lists(st.integers(1, 7), min_size=1, max_size=3))
def test_the_search_finds_each_paragraphs_likeliest_tree(seed, sizes):
    score = scorer(seed)

    @cache
    def best(i, j):
        totals = (
            log_probability(score, i, k, j) + best(i, k) + best(k, j) for k in range(i + 1, j)
        )
        return max(totals, default=0)

    edges = np.cumsum([0, *sizes])
    cuts = split_top_down(edges, score).tolist()
    assert len(cuts) == sum(sizes) - len(sizes)
    total = sum(best(*span) for span in pairwise(edges.tolist()))
    assert math.isclose(sum(log_probability(score, *c) for c in cuts), total, abs_tol=1e-9)


def test_the_search_gives_up_the_likeliest_split_for_a_likelier_tree(monkeypatch):
    monkeypatch.setattr("rejoinder_inference.steps.parsing.search._CUTS_A_ROUND", 1)
    # Splitting at 1 is a little likelier, but leaves a toss-up below it.
    logits = {(0, 1, 4): 0.1, (0, 2, 4): 0.0, (0, 3, 4): -9.0}

    def score(cuts):
        return np.array([logits.get(tuple(cut), 0.0) for cut in cuts.tolist()])

    assert split_top_down(np.array([0, 4]), score)[0].tolist() == [0, 2, 4]


@given(st.integers(), st.lists(st.integers(0, 30), min_size=2, unique=True).map(sorted))
def test_paragraphs_are_joined_best_pair_first(seed, edges):
    score, left, expected = scorer(seed), list(edges), []
    while len(left) > 2:
        expected.append(max(zip(left, left[1:], left[2:], strict=False), key=lambda c: score([c])))
        left.remove(expected[-1][1])
    assert list(map(tuple, join_bottom_up([edges], score).tolist())) == expected
