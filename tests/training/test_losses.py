from math import log

import pytest
import torch

from rejoinder_training.losses import asymmetric_loss, next_message_loss


@pytest.mark.parametrize(
    ("p", "target", "expected"),
    [
        (0.8, 1.0, -(0.2**1) * log(0.8)),
        (0.8, 0.0, -(0.75**4) * log(0.25)),
        (0.04, 0.0, 0.0),  # under the margin
        (0.5, 0.4, -0.4 * 0.5 * log(0.5) - 0.6 * 0.45**4 * log(0.55)),
    ],
)
def test_the_asymmetric_loss_follows_its_formula(p, target, expected):
    loss = asymmetric_loss(torch.tensor(p).logit(), torch.tensor(target))
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_extreme_scores_give_finite_gradients():
    logits = torch.tensor([-200.0, 200.0, -200.0, 200.0], requires_grad=True)
    asymmetric_loss(logits, torch.tensor([0.0, 0.0, 1.0, 1.0])).sum().backward()
    assert logits.grad.isfinite().all()


def test_the_next_message_loss_is_strangers_cosine_less_the_parents():
    replies, parents = torch.tensor([[2.0, 0], [0, 1]]), torch.tensor([[1.0, 0], [3, 4]])
    expected = (0.6 + 0) / 2 - (1 + 0.8) / 2
    assert next_message_loss(replies, parents).item() == pytest.approx(expected)
