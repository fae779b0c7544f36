"""The tagger, reached over gRPC."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tritonclient import grpc
from tritonclient.utils import InferenceServerException

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tagging import Tagging, Turn, ancestors
from rejoinder.errors import OutageError, RejoinderError
from rejoinder_inference.triton import wire

_ASK_SECONDS = 10
_INFER_SECONDS = 300  # a full batch of long comments on a CPU, behind other workers' batches
_TRUST_SECONDS = 5
_CHANNEL = [
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_reconnect_backoff_ms", 2000),  # gRPC would otherwise back off for two minutes
]


@dataclass(frozen=True, slots=True)
class _Served:
    version: str
    context_size: int
    card: ModelCard
    max_batch_size: int
    asked_at: float


class TritonTagger:
    """Until the model is ready, every call raises OutageError, which callers wait out."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client = grpc.InferenceServerClient(address, channel_args=_CHANNEL)
        self._served: _Served | None = None

    @property
    def version(self) -> str:
        """Results are filed under this, so `tag` refuses an answer from any other."""
        if self._served is None or time.monotonic() - self._served.asked_at > _TRUST_SECONDS:
            self._served = self._ask()
        return self._served.version

    @property
    def context_size(self) -> int:
        return self._model().context_size

    @property
    def card(self) -> ModelCard:
        return self._model().card

    def expect(self, texts: Iterable[str]) -> None:
        """Triton is kept busy by several workers instead."""

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        served = self._model()
        taggings: dict[int, Tagging] = {}
        for places in _split(turns, served.context_size, served.max_batch_size):
            rows = {place: row for row, place in enumerate(places)}
            part = []
            for place in places:
                turn = turns[place]
                # An ancestor that an earlier request tagged comes along as context.
                tags = taggings[place].tags if place in taggings else turn.tags
                parent = None if turn.parent is None else rows.get(turn.parent)
                part.append(replace(turn, parent=parent, tags=tags))
            outputs = self._infer(part)
            if wire.unpack_model(outputs)[0] != served.version:
                self._served = None
                raise OutageError("Triton has changed its model.")
            for place, row in rows.items():
                if part[row].tags is None:
                    taggings[place] = wire.unpack_tagging(outputs, row)
        return taggings

    def _model(self) -> _Served:
        self._served = self._served or self._ask()
        return self._served

    def _ask(self) -> _Served:
        with self._outages():
            # A server can be live long before its model is.
            if not self._client.is_model_ready(wire.MODEL, client_timeout=_ASK_SECONDS):
                raise InferenceServerException(f"the model {wire.MODEL!r} is not ready")
            config = self._client.get_model_config(wire.MODEL, client_timeout=_ASK_SECONDS).config
        outputs = self._infer([Turn("", tags=frozenset())])
        (version, context_size), card = wire.unpack_model(outputs), wire.unpack_card(outputs)
        if config.max_batch_size <= context_size:
            raise RejoinderError(
                f"Triton's batches of {config.max_batch_size} cannot hold a reply and its context. "
                "Give triton-repo a larger --max-batch-size."
            )
        return _Served(version, context_size, card, config.max_batch_size, time.monotonic())

    def _infer(self, turns: Sequence[Turn]) -> wire.Tensors:
        rows = wire.pack_json(turns)
        inputs = [grpc.InferInput(wire.INPUT, rows.shape, "UINT8").set_data_from_numpy(rows)]
        with self._outages():
            response = self._client.infer(wire.MODEL, inputs, client_timeout=_INFER_SECONDS)
        return {name: response.as_numpy(name) for name in wire.OUTPUTS}

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            self._served = None
            cause = str(error.message()).partition("\n")[0][:200]
            raise OutageError(
                f"Triton at {self._address} is not available ({cause}). "
                "Check its log, and REJOINDER_TRITON."
            ) from None


def _split(turns: Sequence[Turn], context_size: int, most: int) -> Iterator[list[int]]:
    """Each request's places: turns to tag, with their ancestors. Triton will not split."""
    places: set[int] = set()
    for place, turn in enumerate(turns):
        if turn.tags is None:
            needed = {place, *ancestors(turns, place, context_size)}
            if len(places) + len(needed - places) > most:
                yield sorted(places)
                places = set()
            places |= needed
    if places:
        yield sorted(places)
