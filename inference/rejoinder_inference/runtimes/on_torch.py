"""The networks as torch modules: for a GPU, and as the reference for their exports."""

from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel

from rejoinder.errors import RejoinderError
from rejoinder_inference.arrays import Rows
from rejoinder_inference.folder.model import Model
from rejoinder_inference.models import Encoder, Head, Network
from rejoinder_inference.runtimes import CPU, TORCH_CPU, Pending


class TorchRuntime:
    """Builds each network when it is first used."""

    def __init__(self, model: Model, device: torch.device) -> None:
        self._model = model
        self._device = device
        self._networks: dict[str, Network] = {}

    @torch.inference_mode()
    def encode(self, inputs: Sequence[Rows], with_states: bool) -> Pending:
        ids, lengths, surface = inputs
        outputs = self.network("encoder")(self._put(ids), lengths.tolist(), self._put(surface))
        # A GPU works on until the outputs are fetched.
        return lambda: _fetch(outputs[: 2 + with_states])

    @torch.inference_mode()
    def run(self, call: str, *inputs: Rows) -> Sequence[Rows]:
        network, _, method = call.partition(".")
        outputs = getattr(self.network(network), method)(*map(self._put, inputs))
        return _fetch(outputs if isinstance(outputs, tuple) else [outputs])

    def network(self, name: str) -> Network:
        if name not in self._networks:
            network = build_network(self._model, name)
            if isinstance(network, Encoder) and self._device.type == "cuda":
                network.backbone.half()
            self._networks[name] = network.to(self._device)
        return self._networks[name]

    def _put(self, rows: Rows) -> Tensor:
        return torch.tensor(rows, device=self._device)


def build_network(model: Model, name: str) -> Network:
    """Builds one of a model's networks on the CPU, with its weights, for evaluation."""
    network: Network
    if name == Encoder.name:
        backbone = AutoModel.from_config(AutoConfig.for_model(**model.backbone_config))
        network = Encoder(backbone, model.architecture)
    else:
        kind = Head.by_name[name]
        shape = msgspec.convert(model.shapes[name], kind.shape_type)
        network = kind(model.backbone_config["hidden_size"], shape)
    weights = model.weights_under(f"{name}.")
    network.load_state_dict({key: torch.tensor(weight) for key, weight in weights.items()})
    return network.float().eval()


def find_device(name: str) -> torch.device:
    """Gives the device once it has done a sum, since torch may see a GPU and lack its kernels."""
    try:
        device = torch.device(CPU if name == TORCH_CPU else name)
        torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0][:200]
        raise RejoinderError(
            f"The device {name!r} cannot be used ({cause}). "
            "Check the GPU and its driver with nvidia-smi, or give --device cpu."
        ) from None
    return device


def _fetch(tensors: Sequence[Tensor]) -> list[Rows]:
    return [tensor.contiguous().cpu().numpy() for tensor in tensors]
