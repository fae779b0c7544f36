import torch

from rejoinder.domain.rst import Join, Tree
from rejoinder_inference.architecture import ROLES
from rejoinder_inference.models.rst_lstm import TreeLstmCell
from rejoinder_inference.steps.forest import Forest
from rejoinder_inference.steps.stance import positions

UNIT = Tree.of([0, 5], [])
THREE = Tree.of(range(4), [Join(1, 2, 3, "joint", "NN"), Join(0, 1, 3, "attribution", "SN")])
FOUR = Tree.of(
    range(5),
    [Join(0, 1, 2, "cause", "NS"), Join(2, 3, 4, "contrast", "NN"), Join(0, 2, 4, "context", "SN")],
)


def test_each_node_has_one_of_the_papers_twelve_roles():
    assert len(set(ROLES)) == 12
    assert [ROLES[role] for role in Forest([THREE]).roles] == [
        *("Attribution S", "Structural", "Structural"),
        *("Attribution N", "Root"),
    ]
    assert {ROLES[role] for role in Forest([FOUR], relations=False).roles} == {"Structural", "Root"}


def test_levels_in_a_batch_give_what_recursion_gives_and_one_unit_keeps_the_base():
    torch.manual_seed(0)
    model, trees = TreeLstmCell(5), [THREE, UNIT, FOUR]
    scores = [torch.randn(len(tree.spans), 8) for tree in trees]

    def recur(tree, own, span):
        node = tree.spans.index(span)
        role = torch.eye(12)[Forest([tree]).roles[node]]
        join = next((join for join in tree.joins if join.span == span), None)
        zero = torch.zeros(5)
        parts = [recur(tree, own, part) for part in join.parts] if join else [(zero, zero)] * 2
        gates = model.node(torch.cat([own[node], role]))
        i, left, right, o, u = (gates + model.parts(torch.cat([h for h, _ in parts]))).chunk(5)
        c = i.sigmoid() * u.tanh() + left.sigmoid() * parts[0][1] + right.sigmoid() * parts[1][1]
        return o.sigmoid() * c.tanh(), c

    forest = Forest(trees)
    inputs = torch.tensor(forest.inputs(torch.cat(scores).numpy()))
    states = torch.zeros(len(inputs) + 1, 2, 5)
    logits = forest.fold(model, inputs, states, torch.zeros(len(inputs), 8))
    for place in (0, 2):
        h, _ = recur(trees[place], scores[place], (0, trees[place].size))
        torch.testing.assert_close(logits[place], model.heads(h))
    assert logits[1].equal(scores[1][0])


def test_a_premise_is_irrelevant_exactly_when_the_stance_is():
    logits = torch.tensor([[[0, 0, 0, 9], [9, 0, 0, 0]], [[9, 0, 0, 0], [0, 1, 0, 9]]])
    assert positions(logits.numpy().reshape(2, 8)) == [
        ("irrelevant", "irrelevant"),
        ("for", "against"),
    ]
