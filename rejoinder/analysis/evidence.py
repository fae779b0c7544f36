"""What an estimate rests on: the model's totals for each thread, and any randomly drawn labels."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from rejoinder.analysis.sample import Sample
from rejoinder.trends import RESPONSIVENESS, STANDARDISED, contributions
from rejoinder.wording import counted

FEWEST_LABELS = 30
UNCORRECTED = "Uncorrected: it takes the model's output as true"

# Below this, a correction would speak for comments of which the sample knows nothing.
_LEAST_REACHED = 0.9
# A few labels may have the text of one that adapted the model, as "Thanks!" would.
_MOST_LEARNED = 0.05


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that is known of one measure on one set of comments."""

    measure: str
    threads: pd.DataFrame  # by thread id: `comments`, and the `total` of the model's output
    # `thread_id`, `label`, `predicted` and `chance`, for each labelled comment that was drawn.
    # A further column `is_learned` may mark those on which the model was adapted.
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    reached: float = 1.0  # the share of the comments that had a chance of being drawn

    @classmethod
    def of_rollup(cls, rollup: pd.DataFrame, measure: str, sample: Sample | None) -> Self:
        """Takes from the sample the labels of this rollup's comments."""
        comments, total = contributions(rollup, measure)
        threads = by_thread(rollup["thread_id"], comments, total)
        if sample is None or (labels := sample.labels_in(rollup, measure)).empty:
            return cls(measure, threads)
        return cls(measure, threads, labels, sample.share_reached(rollup, measure))

    @property
    def comments(self) -> int:
        return int(self.threads["comments"].sum())

    @property
    def value(self) -> float | None:
        """The model's own mean, or None where no comment counts."""
        return float(self.threads["total"].sum() / self.comments) if self.comments else None

    @property
    def effective_threads(self) -> float:
        """How many threads of equal size would tell as much as these."""
        return float(self.comments**2 / max((self.threads["comments"] ** 2).sum(), 1))

    @property
    def is_learned(self) -> bool:
        """Whether the model learned from these labels, so that they understate its errors."""
        if "is_learned" not in self.labels:
            return False
        weights = 1 / self.labels["chance"]
        return bool(weights[self.labels["is_learned"]].sum() > _MOST_LEARNED * weights.sum())

    @property
    def obstacle(self) -> str | None:
        """Why the labels cannot correct the model, or None where they can."""
        if self.measure == STANDARDISED:
            return f"{UNCORRECTED}. Labels can correct {RESPONSIVENESS}, but not this."
        if self.labels.empty:
            return f"{UNCORRECTED}. Label a random sample to allow for its errors."
        if len(self.labels) < FEWEST_LABELS:
            return (
                f"{UNCORRECTED}. A correction needs {FEWEST_LABELS} randomly drawn labels "
                f"of these comments, and there are only {len(self.labels)}."
            )
        if self.reached < _LEAST_REACHED:
            return (
                f"{UNCORRECTED}. {1 - self.reached:.0%} of these comments had no chance to be "
                "labelled. Label a sample of those too, or keep to the period that was sampled."
            )
        return None


def by_thread(thread_ids: pd.Series, comments: pd.Series, total: pd.Series) -> pd.DataFrame:
    """Sums rows into the `threads` of an `Evidence`."""
    columns = {"comments": comments.to_numpy(int), "total": total.to_numpy(float)}
    threads = pd.DataFrame(columns, thread_ids.to_numpy()).groupby(level=0, sort=False).sum()
    return threads[threads["comments"] > 0]


def jackknife(threads: pd.DataFrame) -> pd.Series:
    """Gives how far the mean moves when each thread is left out."""
    size = threads["comments"].sum()
    others = (size - threads["comments"]).clip(lower=1e-12)
    mean = float(threads["total"].sum() / size)
    return (threads["total"] - threads["comments"] * mean).div(others)


def correction_note(*sides: Evidence) -> str:
    """Says in a sentence whether an estimate from these is corrected, and why not."""
    if obstacle := next(filter(None, (side.obstacle for side in sides)), None):
        return obstacle
    labels = counted(sum(len(side.labels) for side in sides), "randomly drawn label")
    missed = 1 - min(side.reached for side in sides)
    caveat = f" Up to {missed:.0%} of the comments had no chance to be drawn." * (missed >= 0.01)
    if any(side.is_learned for side in sides):
        caveat += " Labels that adapted the model are taken alone, which widens the interval."
    return f"Corrected for the model's errors with {labels}.{caveat}"
