import numpy as np
import pytest

from rejoinder_training.evaluation.metrics import TagScores, estimate, resample_weights, spearman


def test_f1_matches_a_table_worked_out_on_paper():
    gold = np.array([[1, 1, 0], [1, 0, 0], [1, 0, 0], [0, 0, 0]], bool)
    given = np.array([[1, 0, 1], [1, 0, 0], [0, 0, 0], [1, 1, 0]], bool)
    scores = TagScores(given, gold, np.ones((1, 4)))
    everything = np.full(3, True)
    assert list(scores.f1[0]) == pytest.approx([2 / 3, 0, 0])
    assert scores.macro(everything)[0] == pytest.approx(1 / 3)  # the third tag has no examples
    assert scores.weighted(everything)[0] == pytest.approx(1 / 2)


def test_intervals_widen_when_errors_cluster_in_threads():
    gold = np.ones((200, 1), bool)
    given = (np.arange(200) < 100)[:, None]

    def width(threads):
        f1 = estimate(TagScores(given, gold, resample_weights(threads.astype(str))).f1[:, 0])
        assert f1.low < f1.value == pytest.approx(2 / 3)
        return f1.high - f1.low

    assert width(np.arange(200) // 20) > 3 * width(np.arange(200))


def test_spearman_ranks_ties_evenly_and_is_undefined_on_a_constant():
    ratings, once = np.array([0.0, 0, 1, 1]), np.ones((1, 4))
    assert spearman(np.array([1.0, 2, 3, 90]), ratings, once)[0] == pytest.approx(2 / 5**0.5)
    assert estimate(spearman(np.ones(4), ratings, once)) is None
