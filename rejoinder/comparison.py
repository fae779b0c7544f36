"""The difference between two periods or subreddits, with its interval clustered by thread."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.search import ABUSE
from rejoinder.trends import MIN_EFFECTIVE_THREADS, RESPONSIVENESS, STANDARDISED, contributions
from rejoinder.wording import counted

_SCORES = (RESPONSIVENESS, STANDARDISED)
USUAL_MEASURES = (*_SCORES, ABUSE, *(signal.name for signal in SIGNALS))


@dataclass(frozen=True, slots=True)
class Side:
    value: float | None
    comments: int
    threads: int
    effective_threads: float

    def __str__(self) -> str:
        size = f"{counted(self.comments, 'comment')} in {counted(self.threads, 'thread')}"
        return f"{size}, or {self.effective_threads:.0f} effective"


@dataclass(frozen=True, slots=True)
class Comparison:
    measure: str
    first: Side
    second: Side
    difference: float | None  # the second less the first
    low: float | None  # of a 95% interval; None where a side has too few threads for one
    high: float | None

    @property
    def cells(self) -> tuple[str, ...]:
        """The measure, both values, the difference and its interval, in words."""
        number = ".3f" if self.measure in _SCORES else ".1%"
        values = (
            "–" if s.value is None else f"{s.value:{number}}" for s in (self.first, self.second)
        )
        difference = "–" if self.difference is None else f"{self.difference:+{number}}"
        interval = f"needs {MIN_EFFECTIVE_THREADS} effective threads on each side"
        if self.difference is None:
            interval = "not measured on both sides"
        elif self.low is not None:
            interval = f"{self.low:+{number}} to {self.high:+{number}}"
        return self.measure, *values, difference, interval


def measure_named(name: str) -> str:
    return next((tag for tag in TAG_NAMES if tag.lower() == name.lower()), name.lower())


def compare(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> Comparison:
    """Of two rollups. "standardised" holds length at the mix of both together."""
    rollup = pd.concat([first, second], keys=[0, 1], names=["side"]).reset_index("side")
    rollup = rollup.reset_index(drop=True)
    if rollup.duplicated(["thread_id", "hour"]).any():
        raise RejoinderError("The two sides share comments. Choose periods that do not overlap.")
    counts, totals = contributions(rollup, measure)
    threads, names = pd.factorize(rollup["thread_id"])
    n, total = np.zeros((2, 2, len(names)))  # each is [sides, threads]
    np.add.at(n, (rollup["side"], threads), counts.to_numpy(float))
    np.add.at(total, (rollup["side"], threads), totals.to_numpy(float))

    size = n.sum(1)
    mean = total.sum(1) / size.clip(min=1)
    effective = size**2 / (n**2).sum(1).clip(min=1)
    sides = [
        Side(
            float(mean[s]) if size[s] else None,
            int(size[s]),
            int((n[s] > 0).sum()),
            float(effective[s]),
        )
        for s in range(2)
    ]
    difference = float(mean[1] - mean[0]) if size.all() else None
    if difference is None or effective.min() < MIN_EFFECTIVE_THREADS:
        return Comparison(measure, sides[0], sides[1], difference, None, None)

    # The jackknife. A thread that runs through both periods is left out of both at once.
    shift = (total - n * mean[:, None]) / (size[:, None] - n)
    variance = ((shift[1] - shift[0]) ** 2).sum()
    if measure not in _SCORES:
        # A share is never known better than from independent comments (Agresti and Caffo, 2000).
        share = (total.sum(1) + 1) / (size + 2)
        variance = max(variance, (share * (1 - share) / (size + 2)).sum())
    reach = float(stdtrit(effective.min() - 1, 0.975) * variance**0.5)
    low, high = max(difference - reach, -1.0), min(difference + reach, 1.0)
    return Comparison(measure, sides[0], sides[1], difference, low, high)
