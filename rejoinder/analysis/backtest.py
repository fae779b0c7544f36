"""The alerts that a threshold would have given on stored history."""

from dataclasses import dataclass

import pandas as pd

from rejoinder.wording import counted


@dataclass(frozen=True, slots=True)
class Backtest:
    threshold: float
    comments: int  # that have a risk
    days: float  # with such comments, the first and last only as far as they are covered
    alerts: pd.DataFrame

    @property
    def alerts_a_day(self) -> float:
        return len(self.alerts) / self.days

    @property
    def alerts_per_thousand(self) -> float:
        return 1000 * len(self.alerts) / max(self.comments, 1)

    @property
    def summary(self) -> str:
        if not self.comments:
            return "No comment in this period has a risk. Try other dates."
        return (
            f"{counted(len(self.alerts), 'alert')} on {counted(self.comments, 'comment')}. That is "
            f"{self.alerts_a_day:.1f} a day over {self.days:,.2f} days with comments, "
            f"and {self.alerts_per_thousand:.1f} per 1,000 comments."
        )
