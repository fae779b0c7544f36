"""From the networks' raw scores to probabilities and decisions."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from scipy.special import expit

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.arrays import Flags, Floats, Rows

# What substance weighs. The last two are absent from a model without those networks.
SUBSTANCE_TERMS = ("intercept", "log_words", *TAG_NAMES, "rating", "abuse")

DECIMALS = 4


class Curve(msgspec.Struct, frozen=True):
    """Platt scaling, and the calibrated probability from which a label is given."""

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5


class Calibration(msgspec.Struct, frozen=True):
    tags: dict[str, Curve] = msgspec.field(default_factory=lambda: _flat(TAG_NAMES))
    abuse: dict[str, Curve] = msgspec.field(default_factory=lambda: _flat(ABUSE_KINDS))
    relevance: Curve = Curve()
    substance: dict[str, float] = {}  # a term without a weight counts for nothing
    calm_share: float = 1.0  # of its forecast, the risk of a comment that does not join a quarrel
    alert_threshold: float | None = None  # None until a forecaster has been fitted

    def __post_init__(self) -> None:
        if set(self.tags) != set(TAG_NAMES) or set(self.abuse) != set(ABUSE_KINDS):
            raise ValueError("the calibration is for another tagset")


class Curves:
    """Several labels' curves, applied to a column each."""

    def __init__(self, curves: Mapping[str, Curve], names: Sequence[str]) -> None:
        rows = [msgspec.structs.astuple(curves[name]) for name in names]
        self._slopes, self._intercepts, self._thresholds = np.array(rows).T

    def __call__(self, logits: Rows) -> tuple[Floats, Flags]:
        """Gives the probabilities, and whether each label is given."""
        probabilities = probability(logits * self._slopes + self._intercepts)
        return probabilities, probabilities >= self._thresholds


def probability(logits: Rows) -> Floats:
    """Rounds as the store does."""
    probabilities: Floats = expit(logits.astype(np.float64)).round(DECIMALS)
    return probabilities


def _flat(names: Sequence[str]) -> dict[str, Curve]:
    return dict.fromkeys(names, Curve())
