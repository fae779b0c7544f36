"""A trained model as it will be served, which later fits and evaluations run again and again."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec

from rejoinder_inference.annotator import Annotator
from rejoinder_inference.folder.files import as_stored
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import CPU, Runtime, open_runtime
from rejoinder_inference.steps.encoding import TextEncoder

if TYPE_CHECKING:
    from rejoinder_inference.models import Head

_CACHED_PASSAGES = 200_000


@dataclass(frozen=True)
class FrozenModel:
    """Its copies share one encoder, so that a text is encoded once however the heads change."""

    model: Model
    device: str
    encoder: TextEncoder
    other_parser: "FrozenModel | None" = None  # whose trees it uses in place of its own

    @classmethod
    def of(cls, model: Model, device: str = CPU, parser: "FrozenModel | None" = None) -> Self:
        encoder = TextEncoder(model, open_runtime(model, device), _CACHED_PASSAGES)
        return cls(model, device, encoder, parser)

    @cached_property
    def runtime(self) -> Runtime:
        return open_runtime(self.model, self.device)

    @cached_property
    def annotator(self) -> Annotator:
        return Annotator(self.model, self.runtime, self.encoder)

    def changed(self, **changes: Any) -> Self:
        return replace(self, model=self.model.changed(**changes))

    def calibrated(self, **changes: Any) -> Self:
        return self.changed(calibration=msgspec.structs.replace(self.model.calibration, **changes))

    def with_head(self, head: "Head") -> Self:
        """Takes a head's weights, rounded as they will be stored."""
        weights = {name: as_stored(name, weight) for name, weight in head.arrays().items()}
        return self.changed(
            weights={**self.model.weights, **weights},
            shapes={**self.model.shapes, head.name: msgspec.to_builtins(head.shape)},
        )
