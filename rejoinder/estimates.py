"""A share or a mean, corrected for the model's errors where a random sample has been labelled."""

from dataclasses import dataclass

import pandas as pd

from rejoinder.analysis.evidence import Evidence, correction_note
from rejoinder.analysis.prediction_powered import corrected_mean
from rejoinder.analysis.sample import Sample
from rejoinder.trends import MIN_EFFECTIVE_THREADS, is_share, summarise


@dataclass(frozen=True, slots=True)
class Estimate:
    """A measure's value. Show `note` with it, which says whether it is corrected."""

    measure: str
    value: float | None  # None where no comment counts
    low: float | None  # of a 95% interval; None where too few threads support one
    high: float | None
    uncorrected: float | None  # the model's own value
    is_corrected: bool
    labels: int
    comments: int
    threads: int
    effective_threads: float
    note: str

    @property
    def cells(self) -> tuple[str, ...]:
        """The measure, its value and interval, the model's own value and the labels, in words."""
        value, own, low, high = (
            spell(self.measure, x) for x in (self.value, self.uncorrected, self.low, self.high)
        )
        interval = f"needs {MIN_EFFECTIVE_THREADS} effective threads"
        if self.value is None:
            interval = "not measured"
        elif self.low is not None:
            interval = f"{low} to {high}"
        return self.measure, value, interval, own, basis(self.is_corrected, self.labels)

    def __str__(self) -> str:
        return "{}: {} (95% interval: {}). ".format(*self.cells[:3]) + self.note


def spell(measure: str, value: float | None, is_signed: bool = False) -> str:
    """Writes a share as a percentage, a mean with three decimals, and no value as a dash."""
    form = "+" * is_signed + (".1%" if is_share(measure) else ".3f")
    return "–" if value is None else format(value, form)


def basis(is_corrected: bool, labels: int) -> str:
    """Says in a few words whether a value is corrected."""
    return f"corrected, {labels:,} labels" if is_corrected else "uncorrected"


def estimate(rollup: pd.DataFrame, measure: str, sample: Sample | None = None) -> Estimate:
    """Estimates a measure over a rollup, with a 95% interval clustered by thread.

    `sample` is the store's `sample()`, whole. Where it has enough labels of the rollup's comments,
    the value is what the raters would find in all of them, and the interval allows for the
    model's errors too. Otherwise both are the model's own.
    """
    return estimate_from(Evidence.of_rollup(rollup, measure, sample))


def estimate_from(evidence: Evidence) -> Estimate:
    """Estimates the evidence's measure, corrected where its labels allow that."""
    value, low, high = evidence.value, None, None
    is_corrected = not evidence.obstacle
    is_supported = evidence.effective_threads >= MIN_EFFECTIVE_THREADS
    if is_corrected:
        mean = corrected_mean(evidence)
        value, low, high = (mean.value, mean.low, mean.high)
    elif is_supported:
        point = summarise(evidence.threads.assign(bucket=0), evidence.measure)
        low, high = float(point["low"].iloc[0]), float(point["high"].iloc[0])
    return Estimate(
        evidence.measure,
        value,
        low if is_supported else None,
        high if is_supported else None,
        evidence.value,
        is_corrected,
        len(evidence.labels),
        evidence.comments,
        len(evidence.threads),
        evidence.effective_threads,
        correction_note(evidence),
    )
