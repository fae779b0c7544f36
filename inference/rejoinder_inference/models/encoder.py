"""The encoder that every head reads: a state for each token, and two vectors for each window."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PreTrainedModel

from rejoinder_inference.architecture import SURFACE_FEATURES, Architecture, is_plain_bert
from rejoinder_inference.models.network import Call, Network

_ROUNDED_TOKENS = 64  # torch prepares its kernels anew for each number of tokens
# Not cuDNN's, which plans anew for each shape.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

_Group = tuple[int, int]  # so many windows, each of this length


class Encoder(Network):
    name = "encoder"
    shape: Architecture

    def __init__(self, backbone: PreTrainedModel, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.width: int = backbone.config.hidden_size
        self.backbone = backbone
        self.peak = nn.Linear(self.width, self.width)
        self.surface = nn.Linear(SURFACE_FEATURES, self.width)
        self._can_pack = is_plain_bert(backbone.config.to_dict())
        if self._can_pack:
            backbone.set_attn_implementation("within_windows")

    def forward(self, ids: Tensor, lengths: Sequence[int], surface: Tensor) -> tuple[Tensor, ...]:
        """Encodes windows that are laid end to end in `ids`. Nothing is padded.

        Gives each window's vector and mean, [windows, width], and the states, [tokens, width].
        """
        # Sorted by length, the windows of one length form a block.
        sizes, groups = torch.tensor(lengths), [(n, x) for x, n in sorted(Counter(lengths).items())]
        windows = sizes.argsort(stable=True).to(ids.device)
        tokens = sizes.repeat_interleave(sizes).argsort(stable=True).to(ids.device)
        states = self._states(ids.long()[tokens], groups).float()

        pool = getattr(self, self.shape.pooling)
        features = surface[windows].split([count for count, _ in groups])
        pooled = zip(*map(pool, _blocks(states, groups), features), strict=True)
        vectors, means = (torch.cat(blocks)[windows.argsort()] for blocks in pooled)
        return vectors, means, states.index_select(0, tokens.argsort())

    def cls(self, states: Tensor, surface: Tensor) -> tuple[Tensor, Tensor]:
        """Pools as the paper does. states: [windows, tokens, width]."""
        return states[:, 0] + self.surface(surface), _mean_of_text(states)

    def mean_and_peak(self, states: Tensor, surface: Tensor) -> tuple[Tensor, Tensor]:
        """One sentence can earn a tag. A mean dilutes it, and the peak keeps it."""
        vector = (
            _mean(states, torch.ones_like(states[0, :, 0]))
            + self.peak(states).amax(1)
            + self.surface(surface)
        )
        return vector, _mean_of_text(states)

    def calls(self) -> dict[str, Call]:
        """Lists only the pooling, since the CPU's runtime builds the backbone in int8."""
        example = torch.randn(5, 7, self.width), torch.rand(5, SURFACE_FEATURES)
        return dict.fromkeys(("cls", "mean_and_peak"), Call(example, ("vectors", "means")))

    def _states(self, ids: Tensor, groups: list[_Group]) -> Tensor:
        if not self._can_pack:
            return torch.cat([self._backbone(block) for block in _blocks(ids, groups)])
        # One pass for all windows: only attention needs to know where each ends.
        config, filler = self.backbone.config, -len(ids) % _ROUNDED_TOKENS
        groups = [*groups, (filler, 1)] if filler else groups
        first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        positions = torch.cat([torch.arange(length).repeat(count) for count, length in groups])
        packed = torch.cat([ids, ids[:1].repeat(filler)])[None]
        return self._backbone(
            packed,
            token_type_ids=torch.zeros_like(packed),
            position_ids=(first + positions).to(ids.device)[None],
            groups=groups,
        )[: len(ids)]

    def _backbone(self, ids: Tensor, **options: object) -> Tensor:
        in_bfloat16 = self.training and has_bfloat16(ids.device)
        with torch.autocast(ids.device.type, torch.bfloat16) if in_bfloat16 else nullcontext():
            states: Tensor = self.backbone(ids, **options).last_hidden_state
        return states.flatten(0, 1)


def has_bfloat16(device: torch.device) -> bool:
    """Says whether the device has it natively. Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _blocks(rows: Tensor, groups: Sequence[_Group]) -> list[Tensor]:
    blocks = rows.split([count * length for count, length in groups])
    return [block.unflatten(0, group) for block, group in zip(blocks, groups, strict=True)]


def _attend_within_windows(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    """Takes [1, heads, tokens, size], and gives [1, tokens, heads, size]."""
    # On a CPU, the backward pass of attention is seven times as slow in bfloat16.
    dtype = torch.float32 if query.is_cpu else query.dtype
    roles = (
        _blocks(x[0].transpose(0, 1).to(dtype), options["groups"]) for x in (query, key, value)
    )
    with torch.autocast("cpu", enabled=False), sdpa_kernel(_ATTENTION_KERNELS):
        attended = [
            scaled_dot_product_attention(
                q.transpose(1, 2),
                k.transpose(1, 2),
                v.transpose(1, 2),
                dropout_p=options["dropout"],
            )
            for q, k, v in zip(*roles, strict=True)
        ]
    return torch.cat([block.transpose(1, 2).flatten(0, 1) for block in attended])[None], None


def _mean_of_text(states: Tensor) -> Tensor:
    """Leaves out the opening and closing marks. For an empty text, the closing mark stands."""
    places = torch.arange(states.shape[1], device=states.device)
    return _mean(states, ((places == 1) | (places > 0) & (places < states.shape[1] - 1)).float())


def _mean(states: Tensor, counted: Tensor) -> Tensor:
    """As a product, since ONNX Runtime's own mean rounds differently in a larger batch."""
    return (counted[None] / counted.sum() @ states)[:, 0]


AttentionInterface.register("within_windows", _attend_within_windows)
