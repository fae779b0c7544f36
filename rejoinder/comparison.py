"""The difference between two periods or subreddits, with its interval clustered by thread."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rejoinder.analysis.evidence import Evidence, by_thread, correction_note, jackknife
from rejoinder.analysis.prediction_powered import corrected_mean, difference_bounds
from rejoinder.analysis.sample import Sample
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.estimates import basis, spell
from rejoinder.search import ABUSE
from rejoinder.trends import (
    MIN_EFFECTIVE_THREADS,
    RESPONSIVENESS,
    STANDARDISED,
    contributions,
    is_share,
)
from rejoinder.wording import counted

USUAL_MEASURES = (RESPONSIVENESS, STANDARDISED, ABUSE, *(signal.name for signal in SIGNALS))


@dataclass(frozen=True, slots=True)
class Side:
    """One side of a comparison. `uncorrected` is the model's own value."""

    value: float | None  # corrected where the comparison is
    comments: int
    threads: int
    effective_threads: float
    uncorrected: float | None
    labels: int

    def __str__(self) -> str:
        size = f"{counted(self.comments, 'comment')} in {counted(self.threads, 'thread')}"
        return f"{size}, or {self.effective_threads:.0f} effective"


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two sides' values and their difference. Show `note`, which says if they are corrected."""

    measure: str
    first: Side
    second: Side
    difference: float | None  # the second less the first
    low: float | None  # of a 95% interval; None where a side has too few threads for one
    high: float | None
    is_corrected: bool
    note: str

    @property
    def basis(self) -> str:
        """Whether it is corrected, in a few words."""
        return basis(self.is_corrected, self.first.labels + self.second.labels)

    def __str__(self) -> str:
        return (
            "{}: {} against {}, a difference of {} (95% interval: {}). ".format(*self.cells)
            + self.note
        )

    @property
    def cells(self) -> tuple[str, ...]:
        """The measure, both values, the difference and its interval, in words."""
        values = (spell(self.measure, side.value) for side in (self.first, self.second))
        difference, low, high = (
            spell(self.measure, x, is_signed=True) for x in (self.difference, self.low, self.high)
        )
        interval = f"needs {MIN_EFFECTIVE_THREADS} effective threads on each side"
        if self.difference is None:
            interval = "not measured on both sides"
        elif self.low is not None:
            interval = f"{low} to {high}"
        return self.measure, *values, difference, interval


def measure_named(name: str) -> str:
    """Spells a measure's name, given in any case, as `estimate` and `compare` take it."""
    return next((tag for tag in TAG_NAMES if tag.lower() == name.lower()), name.lower())


def compare(
    first: pd.DataFrame, second: pd.DataFrame, measure: str, sample: Sample | None = None
) -> Comparison:
    """Compares two rollups. "standardised" holds length at the mix of both together.

    `sample` is the store's `sample()`, whole. Where it has enough labels on each side, each is
    corrected by its own, since the model may err differently on the two.
    """
    rollup = pd.concat([first, second], ignore_index=True)
    if _overlaps(rollup):
        raise RejoinderError("The two sides share comments. Choose periods that do not overlap.")
    if measure != STANDARDISED:
        return compare_evidence(*(Evidence.of_rollup(s, measure, sample) for s in (first, second)))
    columns = rollup["thread_id"], *contributions(rollup, measure)
    halves = slice(len(first)), slice(len(first), None)
    return compare_evidence(
        *(Evidence(measure, by_thread(*(c.iloc[half] for c in columns))) for half in halves)
    )


def compare_evidence(first: Evidence, second: Evidence) -> Comparison:
    """Estimates the second less the first, corrected only where both sides' labels allow that."""
    values, bounds = [first.value, second.value], None
    is_supported = min(first.effective_threads, second.effective_threads) >= MIN_EFFECTIVE_THREADS
    if is_corrected := not (first.obstacle or second.obstacle):
        means = corrected_mean(first), corrected_mean(second)
        values = [mean.value for mean in means]
        bounds = difference_bounds(*means) if is_supported else None
    elif is_supported:
        bounds = _uncorrected_bounds(first, second)
    sides = [
        Side(value, s.comments, len(s.threads), s.effective_threads, s.value, len(s.labels))
        for value, s in zip(values, (first, second), strict=True)
    ]
    before, after = values
    difference = None if before is None or after is None else after - before
    low, high = (max(bounds[0], -1.0), min(bounds[1], 1.0)) if bounds else (None, None)
    note = correction_note(first, second)
    return Comparison(first.measure, sides[0], sides[1], difference, low, high, is_corrected, note)


def _overlaps(rollup: pd.DataFrame) -> bool:
    """Says whether two rows count a thread at the same time. A row may cover part of its hour."""
    rows = rollup.sort_values(["thread_id", "hour"])
    starts = pd.to_datetime(rows["hour"], utc=True)
    ends = starts + pd.to_timedelta(rows.get("seconds", 3600), "s")
    return bool((rows["thread_id"].duplicated() & (starts < ends.shift())).any())


def _uncorrected_bounds(first: Evidence, second: Evidence) -> tuple[float, float]:
    size, total = (
        np.array([side.threads[column].sum() for side in (first, second)])
        for column in ("comments", "total")
    )
    # A thread that runs through both periods is left out of both at once.
    shifts = jackknife(second.threads).sub(jackknife(first.threads), fill_value=0)
    variance = (shifts**2).sum()
    if is_share(first.measure):
        # A share is never known better than from independent comments (Agresti and Caffo, 2000).
        share = (total + 1) / (size + 2)
        variance = max(variance, (share * (1 - share) / (size + 2)).sum())
    effective = min(first.effective_threads, second.effective_threads)
    reach = float(stdtrit(effective - 1, 0.975) * variance**0.5)
    difference = float(total[1] / size[1] - total[0] / size[0])
    return difference - reach, difference + reach
