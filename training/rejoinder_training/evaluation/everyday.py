"""A model's scores on randomly drawn threads without labels, on which alerts are counted."""

from collections.abc import Sequence

import numpy as np

from rejoinder_inference.annotator import Annotator
from rejoinder_inference.arrays import Flags, Floats
from rejoinder_training.datasets.corpus import Thread, joined, labelled_places
from rejoinder_training.evaluation.metrics import Estimate, estimate, ratio, resample_weights


class EverydayScores:
    def __init__(self, annotator: Annotator, threads: Sequence[Thread]) -> None:
        turns, _ = joined(thread.turns for thread in threads)
        self.scores = annotator.score(annotator.read(turns))
        places = labelled_places(threads)
        self.rows = self.scores.replies.rows_of(places)  # those that can alert
        tops: list[int] = []
        for place, turn in enumerate(turns):
            parent = turn.parent
            tops.append(place if parent is None or turns[parent].is_submission else tops[parent])
        self._branches = np.array(tops)[places]
        self._threads = np.array([thread.id for thread in threads for _ in thread.labels])

    def __len__(self) -> int:
        return len(self.rows)

    def threshold_for(self, values: Floats, per_thousand: float) -> float:
        """Gives the lowest threshold at which no more branches alert than the budget allows."""
        peaks = np.zeros(self._branches.max() + 1)
        np.maximum.at(peaks, self._branches, values[self.rows])
        just_outside = np.sort(peaks)[::-1][
            min(int(len(self) * per_thousand / 1000), len(peaks) - 1)
        ]
        return min(float(np.floor(just_outside * 100 + 1)) / 100, 1.0)

    def alerts_per_thousand(self, is_alerting: Flags) -> Estimate | None:
        """Counts one alert for each branch."""
        alerting = np.flatnonzero(is_alerting[self.rows])
        first = alerting[np.unique(self._branches[alerting], return_index=True)[1]]
        names, thread_of, sizes = np.unique(self._threads, return_inverse=True, return_counts=True)
        alerts, weights = (
            np.bincount(thread_of[first], minlength=len(names)),
            resample_weights(names),
        )
        return estimate(1000 * ratio(weights @ alerts, weights @ sizes))
