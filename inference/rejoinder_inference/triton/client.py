"""The tagger, reached over gRPC."""

import time
from collections.abc import Iterable, Sequence

from tritonclient import grpc
from tritonclient.utils import InferenceServerException

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tagging import Tagging, Turn
from rejoinder.errors import OutageError, RejoinderError
from rejoinder_inference.triton import wire

_INFER_SECONDS = 300  # a full batch of long comments on a CPU, behind other workers' batches
_TRUST_SECONDS = 5
_CHANNEL = [
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_reconnect_backoff_ms", 2000),  # gRPC would otherwise back off for two minutes
]


class TritonTagger:
    """Until the model has tagged a sentence, calls raise OutageError, which callers wait out."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client = grpc.InferenceServerClient(address, channel_args=_CHANNEL)
        self._last: wire.Answer | None = None
        self._answered_at = 0.0

    @property
    def version(self) -> str:
        """Results are filed under this, so `tag` refuses an answer from any other."""
        if self._last and time.monotonic() - self._answered_at > _TRUST_SECONDS:
            self._infer([])
        return self._served().version

    @property
    def context_size(self) -> int:
        return self._served().context_size

    @property
    def card(self) -> ModelCard:
        return self._served().card

    def expect(self, texts: Iterable[str]) -> None:
        """Does nothing, since Triton is kept busy by several workers instead."""

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        version = self._served().version
        answer = self._infer(turns)
        if answer.version != version:
            raise OutageError("Triton has changed its model.")
        return answer.taggings

    def _served(self) -> wire.Answer:
        try:
            return self._last or self._infer(wire.PROBE)
        except RejoinderError as error:
            raise OutageError(str(error)) from None  # no post is to blame

    def _infer(self, turns: Sequence[Turn]) -> wire.Answer:
        packed = wire.pack(turns)
        inputs = [grpc.InferInput(wire.INPUT, packed.shape, "UINT8").set_data_from_numpy(packed)]
        try:
            response = self._client.infer(wire.TAGGER, inputs, client_timeout=_INFER_SECONDS)
        except InferenceServerException as error:
            cause = str(error.message()).partition("\n")[0][:200]
            if error.status() == "StatusCode.INVALID_ARGUMENT":
                raise RejoinderError(f"The model failed ({cause}). See Triton's log.") from None
            self._last = None
            raise OutageError(
                f"Triton at {self._address} is not available ({cause}). "
                "Check its log, and REJOINDER_TRITON."
            ) from None
        self._last = wire.unpack_answer(response.as_numpy(wire.OUTPUT))
        self._answered_at = time.monotonic()
        return self._last
