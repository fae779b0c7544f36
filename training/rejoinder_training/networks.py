"""The weights that training moves, under the names by which the models read them."""

import json
from collections.abc import Callable, Sequence
from functools import partial

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedModel

from rejoinder.domain.tags import TAGS
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.backbones.in_torch import token_states
from rejoinder_inference.bundle import Trained
from rejoinder_inference.encoder import Encoder
from rejoinder_inference.layers import Array, Layers
from rejoinder_inference.models import Models, Parts
from rejoinder_inference.passages import SURFACE_FEATURES
from rejoinder_inference.rst.layout import TOKEN_FEATURES
from rejoinder_inference.rst.network import SIZES, ParserShape
from rejoinder_inference.rst_lstm import ROLES, SCORES, BaseShape
from rejoinder_training.devices import has_bfloat16


class Network:
    """A pretrained backbone under fresh heads."""

    def __init__(self, backbone: PreTrainedModel, parts: Parts, device: torch.device) -> None:
        width, architecture = backbone.config.hidden_size, parts.architecture
        self.backbone = backbone
        self.weights = _group(
            encoder=_encoder(backbone, architecture),
            decoder=decoder_weights(width, architecture) if parts.tagger else None,
            parser=_parser(width, parts.parser) if parts.parser else None,
            base=_base(width, parts.base) if parts.base else None,
        )
        layers = layers_of(self.weights.to(device).train())
        self.encoder = Encoder(self, layers.under("encoder"), architecture)
        self.models = Models(parts, layers)

    def start(self, windows: Sequence[list[int]]) -> list[Callable[[], Array]]:
        device = self.backbone.device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            return [partial(Tensor.float, each) for each in token_states(self.backbone, windows)]

    def trained(self, tokenizer: Tokenizer) -> Trained:
        config = json.loads(self.backbone.config.to_json_string())
        config.pop("transformers_version", None)
        return Trained(self.models.parts, config, arrays_of(self.weights), tokenizer)


def layers_of(weights: nn.Module) -> Layers:
    return Layers(dict(weights.named_parameters()), nn.functional.dropout)


def arrays_of(weights: nn.Module) -> dict[str, Array]:
    return {name: value.cpu().numpy() for name, value in weights.state_dict().items()}


def tree_lstm_weights(hidden: int) -> nn.Module:
    return _group(
        tree=_group(
            node=nn.Linear(SCORES + len(ROLES), 5 * hidden),
            parts=nn.Linear(2 * hidden, 5 * hidden, bias=False),
            heads=nn.Linear(hidden, SCORES),
        )
    )


def _encoder(backbone: PreTrainedModel, architecture: Architecture) -> nn.Module:
    width = backbone.config.hidden_size
    return _group(
        backbone=backbone,
        peak=nn.Linear(width, width) if architecture.pooling == "mean_and_peak" else None,
        surface=nn.Linear(SURFACE_FEATURES, width) if architecture.surface_features else None,
    )


def decoder_weights(width: int, architecture: Architecture) -> nn.Module:
    def grn() -> nn.Module:
        return _group(
            w1=nn.Linear(width, width),
            w2=nn.Linear(width, width),
            w3=nn.Linear(width, width, bias=False),
            gate=nn.Linear(width, 2 * width),
            norm=nn.LayerNorm(width),
        )

    turns = (architecture.context_size + 1) ** 2 if architecture.speaker_turns else 0
    hidden = architecture.head_size
    return _group(
        no_context=nn.Parameter(torch.zeros(width)),
        label_embeddings=nn.Parameter(torch.randn(len(TAGS) + 1, width) * 0.5),
        context_grn=grn(),
        reply_grn=grn(),
        heads=_group(
            first=nn.Linear(width + turns, len(TAGS) * hidden),
            second=nn.Parameter(torch.randn(len(TAGS), hidden) * hidden**-0.5 / 2),
            bias=nn.Parameter(torch.full((len(TAGS),), -1.0)),  # most tags are rare
        ),
    )


def _parser(width: int, shape: ParserShape) -> nn.Module:
    def two_layers(inputs: int, between: int, outputs: int) -> nn.Module:
        return _group(**{"0": nn.Linear(inputs, between), "2": nn.Linear(between, outputs)})

    hidden = shape.hidden
    return _group(
        token=nn.Linear(width, hidden),
        features=nn.Linear(TOKEN_FEATURES, hidden, bias=False),
        segmenter=two_layers(2 * hidden, hidden // 2, 1),
        unit=nn.Linear(3 * hidden, hidden),
        roles=nn.Linear(hidden, 6 * hidden),
        sizes=_group(weight=nn.Parameter(torch.randn(2 * SIZES, hidden) * 0.1)),
        structure=two_layers(hidden, hidden // 2, 2),
        relation=two_layers(hidden, hidden, len(shape.labels)),
    )


def _base(width: int, shape: BaseShape) -> nn.Module:
    return _group(
        norm=nn.LayerNorm(width),
        hidden=nn.Linear(4 * width, shape.hidden),
        heads=nn.Linear(shape.hidden, SCORES),
    )


def _group(**members: nn.Module | nn.Parameter | None) -> nn.Module:
    group = nn.Module()
    for name, member in members.items():
        setattr(group, name, member)
    return group
