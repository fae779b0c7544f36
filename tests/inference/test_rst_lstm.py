import torch

from rejoinder.domain.rst import Join, Tree
from rejoinder_inference.layers import Layers
from rejoinder_inference.rst_lstm import ROLES, Forest, positions, tree_lstm
from rejoinder_training.networks import arrays_of, tree_lstm_weights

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
    model, trees = tree_lstm_weights(5).tree.double(), [THREE, UNIT, FOUR]
    scores = [torch.randn(len(tree.spans), 2, 4).double() for tree in trees]

    def recur(tree, own, span):
        node = tree.spans.index(span)
        role = torch.eye(12)[Forest([tree]).roles[node]]
        join = next((join for join in tree.joins if join.span == span), None)
        zero = torch.zeros(5).double()
        parts = [recur(tree, own, part) for part in join.parts] if join else [(zero, zero)] * 2
        gates = model.node(torch.cat([own[node].flatten(), role]))
        i, left, right, o, u = (gates + model.parts(torch.cat([h for h, _ in parts]))).chunk(5)
        c = i.sigmoid() * u.tanh() + left.sigmoid() * parts[0][1] + right.sigmoid() * parts[1][1]
        return o.sigmoid() * c.tanh(), c

    logits = torch.tensor(
        tree_lstm(Layers(arrays_of(model)), torch.cat(scores).numpy(), Forest(trees))
    )
    for place in (0, 2):
        h, _ = recur(trees[place], scores[place], (0, trees[place].size))
        torch.testing.assert_close(logits[place].flatten(), model.heads(h))
    assert logits[1].equal(scores[1][0])


def test_a_premise_is_irrelevant_exactly_when_the_stance_is():
    logits = torch.tensor([[[0, 0, 0, 9], [9, 0, 0, 0]], [[9, 0, 0, 0], [0, 1, 0, 9]]])
    assert positions(logits) == [("irrelevant", "irrelevant"), ("for", "against")]
