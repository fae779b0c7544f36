"""The report on a tagger."""

from collections.abc import Sequence

import msgspec
import numpy as np

from rejoinder.domain.model_card import Quality
from rejoinder.domain.tags import AGREEING, DISAGREEING, SIGNALS, TAG_NAMES, TAGS, Category
from rejoinder_inference.arrays import Flags, Rows
from rejoinder_training.evaluation.metrics import (
    Estimate,
    TagScores,
    estimate,
    resample_weights,
    spearman,
)
from rejoinder_training.evaluation.predictions import SIDES, Predictions, has_any, hostile_share

MIN_EXAMPLES = 3  # a tag with fewer is listed, and left out of the means
_COMMON = 8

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
    rows = predictions[predictions.has_tags]
    return {str(name): _corpus(rows[rows.corpus == name]) for name in np.unique(rows.corpus)}


def agreement(predictions: Predictions) -> dict[str, dict[str, TagReport]]:
    """Scores the tags against corpora that say only whether a reply agrees or disagrees."""
    sides = predictions[~np.isnan(predictions.gold_sides[:, 0])]
    reports = {}
    for name in np.unique(sides.corpus):
        rows = sides[sides.corpus == name]
        given = np.column_stack([has_any(rows.given, tags) for tags in (AGREEING, DISAGREEING)])
        reports[str(name)] = tag_reports(SIDES, given, rows.gold_sides >= 0.5, rows.thread)
    return reports


def quality(rows: Predictions) -> dict[str, Quality]:
    """Counts for each tag and signal."""
    groups = {name: frozenset({name}) for name in TAG_NAMES} | {s.name: s.tags for s in SIGNALS}
    return {
        name: count_quality(has_any(rows.given, tags), has_any(rows.gold, tags), rows.by_people)
        for name, tags in groups.items()
    }


def count_quality(given: Flags, gold: Flags, by_people: Flags) -> Quality:
    """Keeps people's labels apart, since their samples are rich in conflict."""
    apart = by_people & (not by_people.all())
    counted = (gold, given, gold & given)
    rows = [*(each[~apart] for each in counted), gold[apart], (gold & given)[apart]]
    return Quality(*(int(each.sum()) for each in rows))


def tag_reports(
    names: Sequence[str], given: Flags, gold: Flags, threads: Rows
) -> dict[str, TagReport]:
    scores = TagScores(given, gold, resample_weights(threads))
    return {
        name: TagReport(
            int(scores.support[0, column]),
            int(scores.predicted[0, column]),
            *(estimate(s[:, column]) for s in (scores.precision, scores.recall, scores.f1)),
        )
        for column, name in enumerate(names)
    }


def _corpus(rows: Predictions) -> CorpusReport:
    everything = np.full(len(TAGS), True)
    groups = {"all": _group(rows, everything)}
    groups[f"tags with {_COMMON} examples"] = _group(rows, rows.gold.sum(0) >= _COMMON)
    for category in Category:
        groups[category] = _group(rows, np.array([t.category is category for t in TAGS.values()]))
    subsets = {"top_level": rows.is_top_level, "truncated": rows.is_truncated}
    subsets |= {f"source {name}": rows.source == name for name in np.unique(rows.source) if name}
    if not rows.is_random.all():
        subsets["randomly drawn"] = rows.is_random
    groups |= {name: _group(rows[part], everything) for name, part in subsets.items() if part.any()}
    return CorpusReport(
        threads=len(np.unique(rows.thread)),
        groups=groups,
        tags=tag_reports(TAG_NAMES, rows.given, rows.gold, rows.thread),
        hostile_given=hostile_share(rows.given),
        hostile_labelled=hostile_share(rows.gold),
        responsiveness=_responsiveness(rows[~np.isnan(rows.rating)]),
    )


def _group(rows: Predictions, tags: Flags) -> GroupReport:
    scores = TagScores(rows.given, rows.gold, resample_weights(rows.thread))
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
