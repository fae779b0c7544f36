"""Makes a trained encoder shallower. What is left then learns to give the states that it gave."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import is_plain_bert
from rejoinder_inference.models import Encoder

_LAYERS = "encoder.layer"  # in a BERT or RoBERTa


def layers_of(encoder: Encoder) -> list[nn.Module]:
    return list(encoder.backbone.get_submodule(_LAYERS).children())


def keep_layers(encoder: Encoder, layers: Sequence[nn.Module]) -> None:
    encoder.backbone.set_submodule(_LAYERS, nn.ModuleList(layers))
    encoder.backbone.config.num_hidden_layers = len(layers)


def require_spare_layers(config: Mapping[str, Any], depth: int) -> None:
    if not is_plain_bert(config) or depth >= config["num_hidden_layers"]:
        raise RejoinderError(
            f"The encoder in --start cannot be cut to --layers {depth}. "
            "Give a BERT or RoBERTa that has more layers than that."
        )


@torch.no_grad()
def prune(encoder: Encoder, depth: int, states: Callable[[Encoder], Tensor]) -> Encoder:
    """Drops, one at a time, the layer that a sample's `states` miss least.

    Returns a copy of the encoder as it was.
    """
    whole = copy.deepcopy(encoder.eval())
    wanted = states(whole)

    def gap(kept: Sequence[nn.Module]) -> float:
        keep_layers(encoder, kept)
        return state_gap(states(encoder), wanted).item()

    while len(layers := layers_of(encoder)) > depth:
        choices = ([*layers[:n], *layers[n + 1 :]] for n in range(len(layers)))
        keep_layers(encoder, min(choices, key=gap))
    return whole


def state_gap(states: Tensor, wanted: Tensor) -> Tensor:
    """Gives the share of the wanted states' variance that is missed."""
    return (states - wanted).square().mean() / wanted.var()
