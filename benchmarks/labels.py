"""The labelled threads, and scores on them that can be set against each other."""

import numpy as np

from rejoinder_cli.models.labelled import labelled_threads, posts_in
from rejoinder_training.evaluation.metrics import TagScores, resample_weights
from rejoinder_training.evaluation.tagger import MIN_EXAMPLES


def threads_in(data):
    labels, posts = [data / "cdp", data / "labels"], [data / "cmv", data / "reddit-comments"]
    return labelled_threads(labels, posts_in(posts), None)


def macro_f1(predictions):
    """For each corpus, on the same resamples for every variant."""
    found = {}
    for corpus in np.unique(predictions.corpus):
        rows = predictions[predictions.corpus == corpus]
        scores = TagScores(rows.given, rows.gold, resample_weights(rows.thread))
        found[corpus] = scores.macro(rows.gold.sum(0) >= MIN_EXAMPLES)
    return found
