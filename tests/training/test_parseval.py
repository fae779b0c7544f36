"""Every figure here was worked out on paper, against the gold tree (((1 2) 3) (4 5))."""

from dataclasses import replace

import pytest

from rejoinder.domain.rst import Join, Tree
from rejoinder_training.datasets.treebanks.documents import Document
from rejoinder_training.datasets.treebanks.rs3 import read_rs3
from rejoinder_training.evaluation.parseval import parseval, right_branching
from tests.tiny_treebank import RS3

GOLD = replace(read_rs3(RS3.encode()), sentences=(0, 2, 3))
EDGES = GOLD.tree.edges


def scores(*trees):
    documents = [Document(str(n), str(n), "dev", "", GOLD) for n in range(len(trees))]
    report = parseval(documents, trees)
    levels = {name: [e.value for e in level.values()] for name, level in report.levels.items()}
    return {"segments": [report.segments.value, report.segments_inside_paragraphs.value]} | levels


def test_the_gold_tree_scores_one():
    assert {value for row in scores(GOLD.tree).values() for value in row} == {1}


def test_each_label_counts_only_in_its_own_measures():
    joins = [
        Join(0, 1, 2, "purpose", "NS"),  # another relation of the same group
        Join(3, 4, 5, "condition", "NS"),  # the other nuclearity
        Join(0, 2, 3, "elaboration", "NS"),
        Join(0, 3, 5, "joint", "NN"),  # another group
    ]
    found = scores(Tree.of(EDGES, joins))
    assert found["sentence"] == [1, 1 / 2, 1 / 2, 0, 1 / 2]
    assert found["paragraph"] == pytest.approx([1, 2 / 3, 2 / 3, 1 / 3, 2 / 3])
    assert found["document"] == [1, 3 / 4, 2 / 4, 1 / 4, 2 / 4]


def test_a_missed_unit_costs_the_node_that_it_made_and_no_other():
    joins = [Join(0, 1, 2, "elaboration", "NS"), Join(2, 3, 4, "condition", "SN")]
    tree = Tree.of([EDGES[0], *EDGES[2:]], [*joins, Join(0, 2, 4, "contrast", "NN")])
    found = scores(tree)
    assert found["segments"] == pytest.approx([2 * 4 / (5 + 4), 2 * 2 / (3 + 2)])
    assert found["document"] == pytest.approx([2 * 3 / (4 + 3)] * 5)
    # Micro: counts are pooled over documents, and their F1 scores are not averaged.
    assert scores(tree, GOLD.tree)["document"][0] == pytest.approx(2 * 7 / (8 + 7))


def test_the_baseline_branches_to_the_right_within_paragraphs():
    tree = right_branching(GOLD.tree, GOLD)
    assert [join[:3] for join in tree.joins] == [(1, 2, 3), (3, 4, 5), (0, 1, 3), (0, 3, 5)]
    assert scores(tree)["paragraph"][0] == pytest.approx(2 / 3)
    assert scores(tree)["sentence"][0] == pytest.approx(2 * 1 / (2 + 1))
