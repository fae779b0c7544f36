"""Any of Triton's network models: tensors in, tensors out, and one pass for a dynamic batch."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import triton_python_backend_utils as pb

from rejoinder_inference.arrays import Rows
from rejoinder_inference.runtimes import CPU, open_runtime
from rejoinder_inference.runtimes.signatures import ENCODE, ENCODE_VECTORS, network_of, signatures
from rejoinder_inference.steps.encoding import Vectors, vector_cache
from rejoinder_inference.triton.tensors import failure, from_triton, served_model, to_triton


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        model, name = served_model(arguments), arguments["model_name"]
        on_gpu = arguments["model_instance_kind"] == "GPU"
        device = f"cuda:{arguments['model_instance_device_id']}" if on_gpu else CPU
        self._runtime = open_runtime(model, device)
        self._signatures = {c: s for c, s in signatures(model).items() if network_of(c) == name}
        # A reply often goes to another instance of the tagger than its parent did.
        self._seen = vector_cache()
        pb.Logger.log_info(f"The {name} of model {model.version} is on {device}.")

    def execute(self, requests: list[Any]) -> list[Any]:
        """A request names its call by the inputs that it has."""
        by_call: dict[str, dict[int, list[Rows]]] = defaultdict(dict)
        responses: dict[int, Any] = {}
        for place, request in enumerate(requests):
            given = {tensor.name(): from_triton(tensor)[0] for tensor in request.inputs()}
            for call, signature in self._signatures.items():
                if given.keys() == {spec.name for spec in signature.inputs}:
                    by_call[call][place] = [given[spec.name] for spec in signature.inputs]
                    break
            else:
                responses[place] = failure(ValueError(f"no call takes {sorted(given)}"))
        for call, inputs in by_call.items():
            responses |= zip(inputs, self._answer(call, list(inputs.values())), strict=True)
        return [responses[place] for place in range(len(requests))]

    def _answer(self, call: str, requests: Sequence[Sequence[Rows]]) -> list[Any]:
        signature = self._signatures[call]
        try:
            answers = signature.run_together(partial(self._run, call), requests)
        except Exception as error:
            if len(requests) == 1:
                return [failure(error)]
            return [self._answer(call, [request])[0] for request in requests]  # so one fails alone
        return [
            pb.InferenceResponse(
                [to_triton(s.name, x[None]) for s, x in zip(signature.outputs, own, strict=True)]
            )
            for own in answers
        ]

    def _run(self, call: str, *inputs: Rows) -> Sequence[Rows]:
        if call not in (ENCODE, ENCODE_VECTORS):
            return self._runtime.run(call, *inputs)
        ids, lengths, surface = inputs
        windows = zip(np.split(ids, lengths.cumsum()[:-1]), surface, strict=True)
        keys = [
            hashlib.sha256(w.tobytes() + features.tobytes()).digest() for w, features in windows
        ]
        known = {key: seen for key in keys if call != ENCODE and (seen := self._seen.get(key))}
        is_new = np.array([key not in known for key in keys])
        outputs: Sequence[Rows] = []
        if is_new.any():
            new = ids[is_new.repeat(lengths)], lengths[is_new], surface[is_new]
            outputs = self._runtime.encode(new, with_states=call == ENCODE)()
            rows = zip([key for key in keys if key not in known], *outputs[:2], strict=True)
            fresh = {key: Vectors(vector.copy(), mean.copy()) for key, vector, mean in rows}
            self._seen.update(fresh)  # a hit must not put off an entry's expiry
            known |= fresh
        return [*map(np.array, zip(*map(known.__getitem__, keys), strict=True)), *outputs[2:]]
