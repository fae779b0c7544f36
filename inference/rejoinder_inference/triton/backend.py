"""Runs inside Triton's Python backend, around the same tagger as the embedded pipeline."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import triton_python_backend_utils as pb

from rejoinder.domain.tagging import Turn
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_inference.triton import wire


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        on_gpu = arguments["model_instance_kind"] == "GPU" and _has_cuda()
        device = f"cuda:{arguments['model_instance_device_id']}" if on_gpu else None
        folder = Path(arguments["model_repository"], arguments["model_version"], "weights")
        self._tagger = LocalTagger(load_bundle(folder, device))
        pb.Logger.log_info(f"Model {self._tagger.version} is on {device or 'the CPU'}.")

    def execute(self, requests: list[Any]) -> list[Any]:
        """The dynamic batcher's requests share one pass. A malformed one fails alone."""
        turns: list[Turn] = []
        outcomes: list[range | str] = []
        for request in requests:
            rows = np.from_dlpack(pb.get_input_tensor_by_name(request, wire.INPUT))
            start = len(turns)
            try:
                turns += wire.unpack_turns(rows, start)
                outcomes.append(range(start, len(turns)))
            except (ValueError, msgspec.DecodeError) as error:
                outcomes.append(str(error))

        tagger = self._tagger
        taggings = tagger.tag(turns)
        responses = []
        for outcome in outcomes:
            if isinstance(outcome, str):
                responses.append(pb.InferenceResponse(error=pb.TritonError(outcome)))
                continue
            own = [taggings.get(place) for place in outcome]
            outputs = wire.pack_taggings(own, tagger)
            packed = [pb.Tensor.from_dlpack(n, a) for n, a in outputs.items()]
            responses.append(pb.InferenceResponse(output_tensors=packed))
        return responses


def _has_cuda() -> bool:
    """Only the `train` extra brings torch."""
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()
