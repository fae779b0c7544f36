"""The alerts that a threshold would have given on stored history, and how they were judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from rejoinder.domain.alerts import Kind, State
from rejoinder.wording import counted

JUDGED_HEADER = ("Kind", "Alerts", "Handled", "Mistaken", "Not judged", "Handled, but missed")


class Mark(NamedTuple):
    """A moderator's verdict on a branch, for its comments up to a time."""

    state: State
    seen_until: datetime


Marks = Mapping[tuple[str, str], Mark]  # the latest on each past alert, by its branch and kind


def with_marks(alerts: pd.DataFrame, marks: Marks) -> pd.DataFrame:
    """Adds the column `marked`. A mark follows its comment when a new model changes the kind."""
    keys = list(zip(alerts["branch"], alerts["kind"], strict=True))
    spare = {branch: marks[branch, kind] for branch, kind in marks.keys() - set(keys)}

    def marked(key: tuple[str, str], created_at: datetime) -> State | None:
        if key in marks:
            return marks[key].state
        mark = spare.get(key[0])
        return mark.state if mark and created_at <= mark.seen_until else None

    states = list(map(marked, keys, alerts["created_at"]))
    return alerts.assign(marked=pd.Series(states, alerts.index, dtype=object))


@dataclass(frozen=True, slots=True)
class Judged:
    """What moderators made of the alerts of one kind."""

    kind: Kind
    alerts: int
    handled: int
    mistaken: int
    handled_but_missed: int  # past alerts that this threshold and model would not have opened

    @property
    def cells(self) -> tuple[str, ...]:
        unjudged = self.alerts - self.handled - self.mistaken
        counts = self.alerts, self.handled, self.mistaken, unjudged, self.handled_but_missed
        return self.kind.words, *(f"{count:,}" for count in counts)


@dataclass(frozen=True, slots=True)
class Backtest:
    """The alerts of one threshold over a period, with the verdicts that were given in it."""

    threshold: float | None  # None for a model without a forecaster
    comments: int  # that have a risk, or were checked for abuse
    days: float  # with such comments, the first and last only as far as they are covered
    alerts: pd.DataFrame  # from `with_marks`
    marks: Marks

    @property
    def alerts_a_day(self) -> float:
        return len(self.alerts) / self.days

    @property
    def alerts_per_thousand(self) -> float:
        return 1000 * len(self.alerts) / max(self.comments, 1)

    @property
    def judged(self) -> list[Judged]:
        return [self._judged(kind) for kind in Kind]

    @property
    def summary(self) -> str:
        if not self.comments:
            return "No comment in this period has a risk. Try other dates."
        return (
            f"{counted(len(self.alerts), 'alert')} on {counted(self.comments, 'comment')}. That is "
            f"{self.alerts_a_day:.1f} a day over {self.days:,.2f} days with comments, "
            f"and {self.alerts_per_thousand:.1f} per 1,000 comments."
        )

    def _judged(self, kind: Kind) -> Judged:
        states = list(self.alerts["marked"][self.alerts["kind"] == kind])
        handled = {b for (b, of), m in self.marks.items() if (of, m.state) == (kind, State.HANDLED)}
        missed = handled - set(self.alerts["branch"])
        counts = states.count(State.HANDLED), states.count(State.MISTAKEN)
        return Judged(kind, len(states), *counts, len(missed))
