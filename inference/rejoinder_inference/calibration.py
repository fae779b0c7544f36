"""From the model's raw scores to probabilities, tags and responsiveness."""

from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rejoinder.domain.scores import TERMS
from rejoinder.domain.tags import TAG_NAMES

Floats = NDArray[np.float64]


class TagCalibration(msgspec.Struct, frozen=True):
    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5  # on the calibrated probability


class Calibration(msgspec.Struct, frozen=True):
    tags: dict[str, TagCalibration]
    responsiveness: dict[str, float]

    def __post_init__(self) -> None:
        if self.tags.keys() != set(TAG_NAMES) or self.responsiveness.keys() != set(TERMS):
            raise ValueError("the calibration is for another tagset")

    def probabilities(self, logits: Floats) -> Floats:
        slopes = np.array([self.tags[name].slope for name in TAG_NAMES])
        intercepts = np.array([self.tags[name].intercept for name in TAG_NAMES])
        probabilities: Floats = expit(logits * slopes + intercepts)
        return probabilities

    def given_tags(self, probabilities: Iterable[float]) -> frozenset[str]:
        scored = zip(TAG_NAMES, probabilities, strict=True)
        return frozenset(name for name, p in scored if p >= self.tags[name].threshold)


UNCALIBRATED = Calibration(dict.fromkeys(TAG_NAMES, TagCalibration()), dict.fromkeys(TERMS, 0.0))
