"""The encoder that every model reads: a vector for each passage, and a state for each token."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from rejoinder_inference.architecture import Architecture
from rejoinder_inference.passages import SURFACE_FEATURES, PassageInput

_TOKENS_A_PASS = 2048
_PADDING_WORTH_A_PASS = 200  # in training, where each pass adds to every weight's gradient


class Encoded(NamedTuple):
    vector: Tensor  # [width]: what the tagger reads
    mean: Tensor  # [width]: of the first window's tokens
    tokens: Tensor  # [tokens, width]


class Encoder(nn.Module):
    def __init__(self, backbone: PreTrainedModel, architecture: Architecture) -> None:
        super().__init__()
        self.width: int = backbone.config.hidden_size
        self.backbone = backbone
        self.uses_bfloat16 = False  # twice as fast where the hardware has it, and less exact
        pools_peaks = architecture.pooling == "mean_and_peak"
        self.peak = nn.Linear(self.width, self.width) if pools_peaks else None
        self.surface = (
            nn.Linear(SURFACE_FEATURES, self.width) if architecture.surface_features else None
        )

    def forward(self, passages: Sequence[PassageInput]) -> list[Encoded]:
        """Windows are encoded in groups of like length, so that little is padding."""
        windows = {
            (place, number): window
            for place, passage in enumerate(passages)
            for number, window in enumerate(passage.windows)
        }
        vectors: dict[tuple[int, int], Tensor] = {}
        states: dict[tuple[int, int], Tensor] = {}
        for length, keys in _by_length(windows, merges=self.training):
            surface = [passages[place].surface for place, _ in keys]
            pooled, by_token = self._encode([windows[key] for key in keys], surface, length)
            vectors.update(zip(keys, pooled, strict=True))
            states.update(zip(keys, by_token, strict=True))
        return [
            Encoded(
                vectors[place, 0],
                states[place, 0][1 : max(len(passage.windows[0]) - 1, 2)].mean(0),
                torch.cat([states[place, w][i:j] for w, i, j in passage.stretches]),
            )
            for place, passage in enumerate(passages)
        ]

    def _encode(
        self, windows: list[list[int]], surface: list[list[float]], length: int
    ) -> tuple[Tensor, Tensor]:
        device = self.backbone.device
        padding = self.backbone.config.pad_token_id
        ids = torch.tensor([w + [padding] * (length - len(w)) for w in windows], device=device)
        mask = ids != padding
        with torch.autocast(device.type, torch.bfloat16, enabled=self.uses_bfloat16):
            output = self.backbone(input_ids=ids, attention_mask=mask)
        states: Tensor = output.last_hidden_state.to(self.backbone.dtype)  # [n, t, d]

        if self.peak is None:
            vectors = states[:, 0]
        else:
            # One sentence can earn a tag. A mean dilutes it; the peak keeps it.
            is_text = mask.unsqueeze(-1)
            mean = (states * is_text).sum(1) / is_text.sum(1)
            vectors = mean + self.peak(states).masked_fill(~is_text, -torch.inf).amax(1)
        if self.surface is not None:
            # Spelled out, because a product of so few rows rounds differently for each count.
            weighted = (vectors.new_tensor(surface).unsqueeze(1) * self.surface.weight).sum(-1)
            vectors = vectors + weighted + self.surface.bias
        return vectors, states


def _by_length(
    windows: dict[tuple[int, int], list[int]], merges: bool
) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    groups: dict[int, list[tuple[int, int]]] = defaultdict(list)
    length = padding = 0
    for key, window in sorted(windows.items(), key=lambda item: -len(item[1])):
        padding += length - _padded(len(window))
        if not (merges and 0 <= padding <= _PADDING_WORTH_A_PASS):
            length, padding = _padded(len(window)), 0
        groups[length].append(key)
    for length, keys in groups.items():
        rows = max(_TOKENS_A_PASS // length, 1)
        for start in range(0, len(keys), rows):
            yield length, keys[start : start + rows]


def _padded(tokens: int) -> int:
    """Set by the window alone, so that its states do not depend on its batch."""
    step = max(8, 2 ** (tokens - 1).bit_length() // 8)
    return max(16, math.ceil(tokens / step) * step)


def span_means(rows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """[spans, width]: the mean of each span's rows, at a cost that does not grow with its size."""
    sums = torch.cat([rows.new_zeros(1, rows.shape[1]), rows.cumsum(0)])
    return (sums[ends] - sums[starts]) / (ends - starts).unsqueeze(-1)
