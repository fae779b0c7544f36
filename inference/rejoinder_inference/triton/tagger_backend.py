"""Triton's `tagger` model: the same annotator as the embedded pipeline's, on Triton's networks."""

from typing import Any

import triton_python_backend_utils as pb

from rejoinder.domain.text import normalise
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.runtimes.on_triton import TritonRuntime
from rejoinder_inference.steps.languages import unknown_language
from rejoinder_inference.triton import wire
from rejoinder_inference.triton.tensors import failure, from_triton, served_model, to_triton


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        model = served_model(arguments)
        self._annotator = Annotator(model, TritonRuntime(model))
        unknown_language(normalise("Loads the identifier."), model.languages)

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        annotator = self._annotator
        try:
            turns = wire.unpack_turns(from_triton(pb.get_input_tensor_by_name(request, wire.INPUT)))
            taggings = annotator.tag(turns)
        except Exception as error:
            return failure(error)
        answer = wire.Answer(taggings, annotator.version, annotator.context_size, annotator.card)
        return pb.InferenceResponse(output_tensors=[to_triton(wire.OUTPUT, wire.pack(answer))])
