"""Runs inside Triton's Python backend, around the same tagger as the embedded pipeline."""

from pathlib import Path
from typing import Any

import msgspec
import torch
import triton_python_backend_utils as pb
from torch.utils.dlpack import from_dlpack

from rejoinder.tagging import Turn
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_inference.triton import wire


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        on_gpu = arguments["model_instance_kind"] == "GPU" and torch.cuda.is_available()
        device = f"cuda:{arguments['model_instance_device_id']}" if on_gpu else "cpu"
        folder = Path(arguments["model_repository"], arguments["model_version"], "weights")
        self._tagger = LocalTagger(load_bundle(folder, device))
        pb.Logger.log_info(f"Model {self._tagger.version} is on {device}.")

    def execute(self, requests: list[Any]) -> list[Any]:
        """The dynamic batcher's requests share one pass. A malformed one fails alone."""
        turns: list[Turn] = []
        outcomes: list[range | str] = []
        for request in requests:
            rows = from_dlpack(pb.get_input_tensor_by_name(request, wire.INPUT).to_dlpack())
            start = len(turns)
            try:
                turns += wire.unpack_turns(rows.numpy(), start)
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
            packed = [pb.Tensor.from_dlpack(n, torch.from_numpy(a)) for n, a in outputs.items()]
            responses.append(pb.InferenceResponse(output_tensors=packed))
        return responses
