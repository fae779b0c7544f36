"""Fits a few layers of a network on all their data at once."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def minimise(cost: Callable[[], Tensor], layers: nn.Module) -> None:
    """Starts from zeros, so that the result does not depend on an earlier fit."""
    parameters = list(layers.parameters())
    for parameter in parameters:
        nn.init.zeros_(parameter)
    optimiser = torch.optim.LBFGS(parameters, max_iter=300, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        (value := cost()).backward(inputs=parameters)
        return value

    optimiser.step(step)
