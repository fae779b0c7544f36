"""Where training and evaluation run."""

from pathlib import Path

import torch

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import Bundle, load_bundle


def choose_device(name: str | None) -> str:
    """The one named, or else a GPU where there is one."""
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError):
        raise RejoinderError(f"torch finds no device {name!r} here. Give --device cpu.") from None
    return name


def load_on(folder: Path | None, device: str) -> Bundle:
    """As it would be served there: on the CPU, that is in int8."""
    return load_bundle(folder, None if device == "cpu" else device)


def has_bfloat16(device: torch.device) -> bool:
    """Natively, that is. Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
