"""A trained model in memory, ready for any runtime."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import msgspec

from rejoinder.domain.model_card import Quality
from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import Architecture, Shape
from rejoinder_inference.arrays import Rows
from rejoinder_inference.calibration import Calibration

BACKBONE_PREFIX = "encoder.backbone."

_PARTS = {"ncodip": "tagger", "rst_parser": "parser", "rst_lstm": "stance model"}

_Shape = TypeVar("_Shape", bound=Shape)


@dataclass(frozen=True, slots=True)
class Model:
    shapes: Mapping[str, Mapping[str, Any]]  # of each network that it has, by the network's name
    backbone_config: Mapping[str, Any]
    tokenizer: str  # as JSON
    weights: Mapping[str, Rows]  # by names such as `ncodip.heads.bias`
    graphs: Mapping[str, bytes]  # ONNX, by names such as `ncodip.forward`
    languages: tuple[str, ...] = ()  # of its training texts; empty where they were not recorded
    calibration: Calibration = field(default_factory=Calibration)
    quality: Mapping[str, Quality] = field(default_factory=dict)
    learned_from: frozenset[int] = frozenset()  # the fingerprints of the texts that adapted it
    version: str = ""  # empty until it has been saved

    @property
    def architecture(self) -> Architecture:
        return self.shape("encoder", Architecture)

    def changed(self, **changes: Any) -> Self:
        """Gives a copy that has no version until it is saved."""
        return replace(self, version="", **changes)

    def has(self, network: str) -> bool:
        return network in self.shapes

    def require(self, network: str) -> None:
        if not self.has(network):
            raise RejoinderError(
                f"This model has no {_PARTS.get(network, network)}. "
                "Train one with `rejoinder train`, or give no folder for the shipped weights."
            )

    def shape(self, network: str, kind: type[_Shape]) -> _Shape:
        self.require(network)
        return msgspec.convert(self.shapes[network], kind)

    def weights_under(self, prefix: str) -> dict[str, Rows]:
        return {n.removeprefix(prefix): w for n, w in self.weights.items() if n.startswith(prefix)}
