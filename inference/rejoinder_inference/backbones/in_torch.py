"""The backbone in torch: for training, for a GPU, and as the reference for int8."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoConfig, AutoModel, PreTrainedModel

from rejoinder_inference.layers import Array

_TOKENS_A_PASS = 2048
_PADDING_WORTH_A_PASS = 200


class TorchBackbone:
    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], device: str
    ) -> None:
        self._model = AutoModel.from_config(AutoConfig.for_model(**config))
        self._model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        self._model.to(device, torch.float16 if device.startswith("cuda") else torch.float32).eval()

    @torch.inference_mode()
    def start(self, windows: Sequence[list[int]]) -> list[Callable[[], Array]]:
        return [each.cpu().numpy for each in token_states(self._model, windows)]


def token_states(model: PreTrainedModel, windows: Sequence[list[int]]) -> list[Tensor]:
    """[tokens, width] for each window. They are encoded in groups of like length."""
    states: dict[int, Tensor] = {}
    padding = model.config.pad_token_id
    for length, places in _by_length(windows):
        rows = [windows[place] + [padding] * (length - len(windows[place])) for place in places]
        ids = torch.tensor(rows, device=model.device)
        padded = model(input_ids=ids, attention_mask=ids != padding).last_hidden_state.float()
        states |= {p: row[: len(windows[p])] for p, row in zip(places, padded, strict=True)}
    return [states[place] for place in range(len(windows))]


def _by_length(windows: Sequence[list[int]]) -> Iterator[tuple[int, list[int]]]:
    groups: dict[int, list[int]] = defaultdict(list)
    length = padding = 0
    for place in sorted(range(len(windows)), key=lambda place: -len(windows[place])):
        padding += length - _padded(len(windows[place]))
        if not 0 <= padding <= _PADDING_WORTH_A_PASS:
            length, padding = _padded(len(windows[place])), 0
        groups[length].append(place)
    for length, places in groups.items():
        rows = max(_TOKENS_A_PASS // length, 1)
        for start in range(0, len(places), rows):
            yield length, places[start : start + rows]


def _padded(tokens: int) -> int:
    """To one of a few lengths, since torch prepares its kernels anew for each shape."""
    step = max(8, 2 ** (tokens - 1).bit_length() // 8)
    return max(16, math.ceil(tokens / step) * step)
