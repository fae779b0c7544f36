"""The networks as Triton's models, called from inside its `tagger` model."""

from collections.abc import Sequence
from functools import partial

import triton_python_backend_utils as pb

from rejoinder.errors import OutageError
from rejoinder_inference.arrays import Rows
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import Pending
from rejoinder_inference.runtimes.signatures import ENCODE, ENCODE_VECTORS, network_of, signatures
from rejoinder_inference.triton.tensors import from_triton, to_triton


class TritonRuntime:
    def __init__(self, model: Model) -> None:
        self._signatures = signatures(model)

    def encode(self, inputs: Sequence[Rows], with_states: bool) -> Pending:
        """Begins nothing early: other instances of the tagger keep the encoder busy."""
        return partial(self.run, ENCODE if with_states else ENCODE_VECTORS, *inputs)

    def run(self, call: str, *inputs: Rows) -> Sequence[Rows]:
        signature = self._signatures[call]
        names = [spec.name for spec in signature.outputs]
        response = pb.InferenceRequest(
            model_name=network_of(call),
            inputs=[
                to_triton(s.name, x[None]) for s, x in zip(signature.inputs, inputs, strict=True)
            ],
            requested_output_names=names,
            preferred_memory=pb.PreferredMemory(pb.TRITONSERVER_MEMORY_CPU, 0),
        ).exec()
        if response.has_error():
            error = response.error()
            kind = ValueError if error.code() == pb.TritonError.INVALID_ARG else OutageError
            raise kind(f"{call}: {error.message()}")
        # Copies, since Triton takes its memory back with the response.
        return [from_triton(pb.get_output_tensor_by_name(response, n))[0].copy() for n in names]
