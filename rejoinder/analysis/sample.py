"""A store's random samples: their labels, and each labelled comment's chance of being one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean

import numpy as np
import pandas as pd

from rejoinder.analysis.audit import HIGHEST_RATING, Rating
from rejoinder.search import ABUSE_MEASURES, tags_named
from rejoinder.trends import RESPONSIVENESS, STANDARDISED


@dataclass(frozen=True, slots=True)
class Span:
    """The hours of one community from which a sample was drawn."""

    sample: int
    subreddit: str
    since: datetime
    before: datetime
    chance: float  # for each comment that no earlier sample had drawn
    present: float  # the share of its comments that were stored by then


@dataclass(frozen=True, slots=True)
class Drawn:
    """A drawn comment, with what the model and the raters make of it."""

    comment_id: str
    sample: int
    subreddit: str
    thread_id: str
    hour: datetime
    tags: frozenset[str]
    responsiveness: float | None
    abuse: str | None
    is_abuse_checked: bool
    ratings: Sequence[Rating]
    answers: Mapping[str, Mapping[str, float]]  # by measure and rater, from 0 to 1

    def predicted(self, measure: str) -> float | None:
        if measure == RESPONSIVENESS:
            return self.responsiveness
        if measure in ABUSE_MEASURES:
            return self.abuse in ABUSE_MEASURES[measure] if self.is_abuse_checked else None
        return bool(self.tags & tags_named(measure))

    def label(self, measure: str) -> float | None:
        """Gives the raters' mean, or None where none of them judged this measure."""
        given: dict[str, float] = {}
        for rating in self.ratings:
            if measure == RESPONSIVENESS and rating.responsiveness is not None:
                given[rating.rater] = rating.responsiveness / HIGHEST_RATING
            elif measure not in (RESPONSIVENESS, *ABUSE_MEASURES):
                given[rating.rater] = bool(rating.tags & tags_named(measure))
        # The signal `convergence` is the tag `Convergence`.
        given |= self.answers.get(measure, self.answers.get(measure.lower(), {}))
        return fmean(given.values()) if given else None


@dataclass(frozen=True, slots=True)
class Sample:
    """All that was ever drawn from a store. Give it whole: an estimate takes what bears on it."""

    spans: Sequence[Span] = ()
    drawn: Sequence[Drawn] = ()

    @property
    def labelled(self) -> int:
        """How many of the drawn comments have any label."""
        return sum(bool(each.ratings or each.answers) for each in self.drawn)

    def labels_in(self, rollup: pd.DataFrame, measure: str) -> pd.DataFrame:
        """Gives `thread_id`, `label`, `predicted` and `chance` for the rollup's labels."""
        if measure == STANDARDISED or not self.drawn:
            return pd.DataFrame()
        rows = pd.DataFrame(
            [
                (d.sample, d.subreddit, d.thread_id, d.hour, d.label(measure), d.predicted(measure))
                for d in self.drawn
            ],
            columns=["sample", "subreddit", "thread_id", "hour", "label", "predicted"],
        ).astype({"label": float, "predicted": float})
        # Rows come to the raters in random order, so a sample that is half done is a smaller one.
        rows = rows[rows["predicted"].notna()]
        done = rows["label"].notna().groupby(rows["sample"]).mean()
        rows = rows[rows["label"].notna()]
        chance, undrawn = np.zeros(len(rows)), np.ones(len(rows))
        for span in sorted(self.spans, key=lambda span: span.sample):
            drawn = span.chance * undrawn * _is_in(span, rows)
            chance += drawn * done.get(span.sample, 0)
            undrawn -= drawn
        keys = ["thread_id", "hour"]
        is_here = pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(rollup[keys]))
        return rows.assign(chance=chance)[is_here & (chance > 0)]

    def share_reached(self, rollup: pd.DataFrame, measure: str) -> float:
        """Gives the share of the rollup's comments that had a chance of being labelled."""
        begun = {d.sample for d in self.drawn if d.label(measure) is not None}
        reached = np.zeros(len(rollup))
        for span in self.spans:
            if span.sample in begun:
                reached = np.maximum(reached, span.present * _is_in(span, rollup))
        return float(np.average(reached, weights=rollup["comments"].to_numpy(float)))


def _is_in(span: Span, rows: pd.DataFrame) -> np.typing.NDArray[np.bool_]:
    is_then = (rows["hour"] >= span.since) & (rows["hour"] < span.before)
    return (is_then & (rows["subreddit"] == span.subreddit)).to_numpy(bool)
