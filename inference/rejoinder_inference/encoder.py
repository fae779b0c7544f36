"""The encoder: one vector for each passage."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from rejoinder_inference.architecture import Architecture
from rejoinder_inference.passages import SURFACE_FEATURES, PassageInput

_TOKENS_A_PASS = 2048


class Encoder(nn.Module):
    def __init__(self, backbone: PreTrainedModel, architecture: Architecture) -> None:
        super().__init__()
        self.width: int = backbone.config.hidden_size
        self.backbone = backbone
        pools_peaks = architecture.pooling == "mean_and_peak"
        self.peak = nn.Linear(self.width, self.width) if pools_peaks else None
        self.surface = (
            nn.Linear(SURFACE_FEATURES, self.width) if architecture.surface_features else None
        )

    def forward(self, passages: Sequence[PassageInput]) -> Tensor:
        """[passages, width], computed in groups of like length so that little is padding."""
        groups = list(_by_length(passages))
        vectors = [self._encode([passages[i] for i in group], length) for length, group in groups]
        places = torch.tensor([i for _, group in groups for i in group])
        return torch.cat(vectors)[places.argsort()]

    def _encode(self, passages: list[PassageInput], length: int) -> Tensor:
        device = self.backbone.device
        padding = self.backbone.config.pad_token_id
        rows = [p.token_ids + [padding] * (length - len(p.token_ids)) for p in passages]
        ids = torch.tensor(rows, device=device)
        mask = ids != padding
        output = self.backbone(input_ids=ids, attention_mask=mask)
        states: Tensor = output.last_hidden_state  # [n, t, d]

        if self.peak is None:
            vectors = states[:, 0]
        else:
            # One sentence can earn a tag. A mean dilutes it; the peak keeps it.
            is_text = mask.unsqueeze(-1)
            mean = (states * is_text).sum(1) / is_text.sum(1)
            vectors = mean + self.peak(states).masked_fill(~is_text, -torch.inf).amax(1)
        if self.surface is not None:
            surface = vectors.new_tensor([passage.surface for passage in passages])
            # Spelled out, because a product of so few rows rounds differently for each count.
            weighted = (surface.unsqueeze(1) * self.surface.weight).sum(-1)
            vectors = vectors + weighted + self.surface.bias
        return vectors


def _by_length(passages: Sequence[PassageInput]) -> Iterator[tuple[int, list[int]]]:
    groups: dict[int, list[int]] = defaultdict(list)
    for place, passage in enumerate(passages):
        groups[_padded(len(passage.token_ids))].append(place)
    for length, places in groups.items():
        rows = max(_TOKENS_A_PASS // length, 1)
        for start in range(0, len(places), rows):
            yield length, places[start : start + rows]


def _padded(tokens: int) -> int:
    """Set by the passage alone, so that its vector does not depend on its batch."""
    step = max(8, 2 ** (tokens - 1).bit_length() // 8)
    return max(16, math.ceil(tokens / step) * step)
