"""The choices that fix an N-CoDiP's shape."""

from typing import Literal

import msgspec


class Architecture(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    context_size: int = 1  # the paper's k
    max_tokens: int = 256
    pooling: Literal["cls", "mean_and_peak"] = "mean_and_peak"
    surface_features: bool = True
    label_embeddings: bool = True
    speaker_turns: bool = False
    head_size: int = 64
    dropout: float = 0.1
