"""A store's random samples: their labels, and each labelled comment's chance of being one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from rejoinder.analysis.labels import Answers, Label, answers_by_rater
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
    """A drawn comment, with what the model makes of it."""

    comment_id: str
    sample: int
    subreddit: str
    thread_id: str
    created_at: datetime
    tags: frozenset[str]
    responsiveness: float | None
    abuse: str | None
    is_abuse_checked: bool
    is_learned: bool  # the model was adapted on it

    def predicted(self, measure: str) -> float | None:
        """Gives the model's value, or None where the comment does not count for the measure."""
        if measure == RESPONSIVENESS:
            return self.responsiveness
        if measure in ABUSE_MEASURES:
            return self.abuse in ABUSE_MEASURES[measure] if self.is_abuse_checked else None
        return bool(self.tags & tags_named(measure))


@dataclass(frozen=True)
class Sample:
    """All that was ever drawn from a store. Give it whole: an estimate takes what bears on it."""

    spans: Sequence[Span] = ()
    drawn: Sequence[Drawn] = ()
    labels: Sequence[Label] = ()  # all that the store has, of drawn comments and of others

    @property
    def labelled(self) -> int:
        """Counts the drawn comments that have any label."""
        return sum(each.comment_id in self._answers for each in self.drawn)

    def labels_in(self, rollup: pd.DataFrame, measure: str) -> pd.DataFrame:
        """Gives the labels of the rollup's comments, in the form that `Evidence` takes."""
        if measure == STANDARDISED or not self.drawn or rollup.empty:
            return pd.DataFrame()
        places = "comment_id", "sample", "subreddit", "thread_id", "created_at", "is_learned"
        rows = pd.DataFrame(
            {name: [getattr(each, name) for each in self.drawn] for name in places}
            | {"label": [self._label(each, measure) for each in self.drawn]}
            | {"predicted": [each.predicted(measure) for each in self.drawn]}
        ).astype({"label": float, "predicted": float})
        # Rows come to the raters in random order, so a sample that is half done is a smaller one.
        rows = rows[rows["predicted"].notna()]
        done = rows["label"].notna().groupby(rows["sample"]).mean()
        rows = rows[rows["label"].notna()]
        chance, undrawn = np.zeros(len(rows)), np.ones(len(rows))
        for span in sorted(self.spans, key=lambda span: span.sample):
            drawn = span.chance * undrawn * _is_in(span, rows["subreddit"], rows["created_at"])
            chance += drawn * done.get(span.sample, 0)
            undrawn -= drawn
        return _counted_in(rollup, rows.assign(chance=chance)[chance > 0])

    def share_reached(self, rollup: pd.DataFrame, measure: str) -> float:
        """Gives the share of the rollup's comments that had a chance of being labelled."""
        begun = {each.sample for each in self.drawn if self._label(each, measure) is not None}
        reached = np.zeros(len(rollup))
        for span in self.spans:
            if span.sample in begun:
                is_in = _is_in(span, rollup["subreddit"], rollup["hour"])
                reached = np.maximum(reached, span.present * is_in)
        return float(np.average(reached, weights=rollup["comments"].to_numpy(float)))

    @cached_property
    def _answers(self) -> dict[str, dict[str, Answers]]:
        return answers_by_rater(self.labels)

    def _label(self, comment: Drawn, measure: str) -> float | None:
        """Gives the raters' mean, or None where none of them judged this measure."""
        raters, name = self._answers.get(comment.comment_id, {}).values(), measure.lower()
        given = [answers[name] for answers in raters if name in answers]
        return fmean(given) if given else None


def _is_in(span: Span, subreddits: pd.Series, times: pd.Series) -> np.typing.NDArray[np.bool_]:
    is_then = (times >= span.since) & (times < span.before)
    return (is_then & (subreddits == span.subreddit)).to_numpy(bool)


def _counted_in(rollup: pd.DataFrame, comments: pd.DataFrame) -> pd.DataFrame:
    """Keeps the comments that a row of the rollup counts. A row may cover part of its hour."""
    rows = rollup.loc[rollup["thread_id"].isin(comments["thread_id"])]
    since = pd.to_datetime(rows["hour"], utc=True)
    before = since + pd.to_timedelta(rows["seconds"], "s")
    covered = rows[["thread_id"]].assign(hour=since.dt.floor("h"), since=since, before=before)
    pairs = comments.assign(hour=comments["created_at"].dt.floor("h")).merge(covered)
    is_counted = pairs["created_at"].between(pairs["since"], pairs["before"], inclusive="left")
    return comments[comments["comment_id"].isin(pairs["comment_id"][is_counted])]
