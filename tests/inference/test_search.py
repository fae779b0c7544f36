import math
import random
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from rejoinder_inference.rst.search import join_bottom_up, split_top_down


def scorer(seed):
    return lambda cuts: [random.Random(repr((seed, cut))).gauss(0, 2) for cut in cuts]


def log_probability(score, start, split, end):
    logits = score([(start, k, end) for k in range(start + 1, end)])
    return logits[split - start - 1] - math.log(sum(map(math.exp, logits)))


@given(st.integers(), st.integers(1, 6))
def test_a_wide_beam_finds_the_likeliest_tree(seed, size):
    score = scorer(seed)

    @cache
    def best(i, j):
        totals = (
            log_probability(score, i, k, j) + best(i, k) + best(k, j) for k in range(i + 1, j)
        )
        return max(totals, default=0)

    cuts = split_top_down([(0, size)], score, beam_width=42)
    assert len(cuts) == size - 1
    assert math.isclose(sum(log_probability(score, *c) for c in cuts), best(0, size), abs_tol=1e-9)


def test_the_beam_takes_back_a_split_that_greedy_decoding_keeps():
    # Splitting at 1 is a little likelier, but leaves a toss-up below it.
    logits = {(0, 1, 4): 0.1, (0, 2, 4): 0.0, (0, 3, 4): -9.0}

    def score(cuts):
        return [logits.get(cut, 0.0) for cut in cuts]

    assert split_top_down([(0, 4)], score, beam_width=1)[0] == (0, 1, 4)
    assert split_top_down([(0, 4)], score, beam_width=2)[0] == (0, 2, 4)


@given(st.integers(), st.lists(st.integers(0, 30), min_size=2, unique=True).map(sorted))
def test_paragraphs_are_joined_best_pair_first(seed, edges):
    score, left, expected = scorer(seed), list(edges), []
    while len(left) > 2:
        expected.append(max(zip(left, left[1:], left[2:], strict=False), key=lambda c: score([c])))
        left.remove(expected[-1][1])
    assert join_bottom_up([edges], score) == expected
