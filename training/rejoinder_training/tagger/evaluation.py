"""The report on a tagger."""

import msgspec
import numpy as np

from rejoinder.domain.model_card import Quality
from rejoinder.domain.tags import SIGNALS, TAG_NAMES, TAGS, Category
from rejoinder.search import tags_named
from rejoinder_training.metrics import (
    Estimate,
    Flags,
    TagScores,
    estimate,
    resample_weights,
    spearman,
)
from rejoinder_training.tagger.predictions import Predictions, hostile_share

MIN_EXAMPLES = 3  # a tag with fewer is listed, and left out of the means

_LENGTH_BANDS = {"0–9": (0, 10), "10–29": (10, 30), "30–79": (30, 80), "80+": (80, np.inf)}


class GroupReport(msgspec.Struct):
    comments: int
    tags: int
    macro_f1: Estimate | None
    weighted_f1: Estimate | None


class TagReport(msgspec.Struct):
    examples: int
    given: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None


class RankReport(msgspec.Struct):
    """Spearman's correlation with the ratings."""

    comments: int
    score: Estimate | None
    word_count: Estimate | None
    gain: Estimate | None


class CorpusReport(msgspec.Struct):
    threads: int
    groups: dict[str, GroupReport]
    tags: dict[str, TagReport]
    hostile_given: float
    hostile_labelled: float
    responsiveness: dict[str, RankReport]


def report(predictions: Predictions) -> dict[str, CorpusReport]:
    corpora = np.unique(predictions.corpus)
    return {str(name): _corpus(predictions[predictions.corpus == name]) for name in corpora}


def quality(predictions: Predictions, corpora_by_people: list[str]) -> dict[str, Quality]:
    """For each tag and signal. People's sample is all hostile, so it would flatter precision."""
    apart = np.isin(predictions.corpus, corpora_by_people)
    apart &= not apart.all()
    found = {}
    for name in (*TAG_NAMES, *(signal.name for signal in SIGNALS)):
        columns = [tag in tags_named(name) for tag in TAG_NAMES]
        gold, given = (x[:, columns].sum(1) > 0 for x in (predictions.gold, predictions.given))
        counted = (gold, given, gold & given)
        rows = [*(each[~apart] for each in counted), gold[apart], (gold & given)[apart]]
        found[name] = Quality(*(int(each.sum()) for each in rows))
    return found


def _corpus(rows: Predictions) -> CorpusReport:
    scores = _scores(rows)
    everything = np.full(len(TAGS), True)
    groups = {"all": _group(rows, everything)}
    for category in Category:
        groups[category] = _group(rows, np.array([t.category is category for t in TAGS.values()]))
    for name, subset in (("top_level", rows.is_top_level), ("truncated", rows.is_truncated)):
        if subset.any():
            groups[name] = _group(rows[subset], everything)

    return CorpusReport(
        threads=len(np.unique(rows.thread)),
        groups=groups,
        tags={
            name: TagReport(
                int(scores.support[0, column]),
                int(scores.predicted[0, column]),
                *(estimate(s[:, column]) for s in (scores.precision, scores.recall, scores.f1)),
            )
            for column, name in enumerate(TAG_NAMES)
        },
        hostile_given=hostile_share(rows.given),
        hostile_labelled=hostile_share(rows.gold),
        responsiveness=_responsiveness(rows[~np.isnan(rows.rating)]),
    )


def _scores(rows: Predictions) -> TagScores:
    return TagScores(rows.given, rows.gold, resample_weights(rows.thread))


def _group(rows: Predictions, tags: Flags) -> GroupReport:
    scores = _scores(rows)
    tags = tags & (rows.gold.sum(0) >= MIN_EXAMPLES)
    macro, weighted = estimate(scores.macro(tags)), estimate(scores.weighted(tags))
    return GroupReport(len(rows), int(tags.sum()), macro, weighted)


def _responsiveness(rated: Predictions) -> dict[str, RankReport]:
    subsets = {"all": rated} | {
        f"{name} words": rated[(rated.raw_words >= least) & (rated.raw_words < limit)]
        for name, (least, limit) in _LENGTH_BANDS.items()
    }
    return {name: _ranks(rows) for name, rows in subsets.items() if len(rows)}


def _ranks(rows: Predictions) -> RankReport:
    weights = resample_weights(rows.thread)
    score = spearman(rows.score, rows.rating, weights)
    words = spearman(rows.raw_words.astype(float), rows.rating, weights)
    return RankReport(len(rows), estimate(score), estimate(words), estimate(score - words))
