"""The same networks on ONNX Runtime, on torch, or as Triton's models."""

from collections.abc import Callable, Sequence
from typing import Protocol

from rejoinder_inference.arrays import Rows
from rejoinder_inference.folder.model import Model

CPU = "cpu"
TORCH_CPU = "torch-cpu"

Pending = Callable[[], Sequence[Rows]]


class Runtime(Protocol):
    def encode(self, inputs: Sequence[Rows], with_states: bool) -> Pending:
        """Starts the encoder, and gives a call that waits for its outputs.

        They are the windows' vectors and means, then the tokens' states if those are asked for.
        """

    def run(self, call: str, *inputs: Rows) -> Sequence[Rows]:
        """Runs one of a head's calls, such as `ncodip.forward`."""


def open_runtime(model: Model, device: str = CPU) -> Runtime:
    """Runs in int8 on `cpu`, and in torch on any other device. It never falls back to another."""
    if device == CPU:
        from rejoinder_inference.runtimes.on_onnx import OnnxRuntime

        return OnnxRuntime(model)
    from rejoinder_inference.runtimes.on_torch import TorchRuntime, find_device

    return TorchRuntime(model, find_device(device))
