"""The report on the abuse heads."""

import msgspec
import numpy as np

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.model_card import Quality
from rejoinder_inference.arrays import Flags
from rejoinder_training.evaluation.metrics import Estimate, estimate, ratio, resample_weights
from rejoinder_training.evaluation.predictions import Predictions
from rejoinder_training.evaluation.tagger import TagReport, count_quality, tag_reports

_NAMES = ("abuse", *ABUSE_KINDS)


class SourceReport(msgspec.Struct):
    comments: int
    abusive: int
    found: Estimate | None  # the share of the abusive comments that get a flag
    false_alarms: Estimate | None  # the share of the others that do


class AbuseReport(msgspec.Struct):
    comments: int
    kinds: dict[str, TagReport]
    sources: dict[str, SourceReport]


def report(predictions: Predictions) -> dict[str, AbuseReport]:
    rows = _labelled(predictions)
    return {str(name): _corpus(rows[rows.corpus == name]) for name in np.unique(rows.corpus)}


def abuse_quality(predictions: Predictions) -> dict[str, Quality]:
    rows = _labelled(predictions[~predictions.is_invented])
    given, gold = _columns(rows)
    return {n: count_quality(given[:, i], gold[:, i], rows.by_people) for i, n in enumerate(_NAMES)}


def _labelled(rows: Predictions) -> Predictions:
    return rows[~np.isnan(rows.gold_abuse[:, 0]) & ~np.isnan(rows.abuse_logits[:, 0])]


def _columns(rows: Predictions) -> tuple[Flags, Flags]:
    """Gives the flags and the labels, each with a first column for abuse of any kind."""
    given, gold = (
        np.column_stack([x.any(1), x]) for x in (rows.given_abuse, rows.gold_abuse >= 0.5)
    )
    return given, gold


def _corpus(rows: Predictions) -> AbuseReport:
    sources = {str(name): _source(rows[rows.source == name]) for name in np.unique(rows.source)}
    return AbuseReport(len(rows), tag_reports(_NAMES, *_columns(rows), rows.thread), sources)


def _source(rows: Predictions) -> SourceReport:
    given, gold = (each[:, 0] for each in _columns(rows))
    weights = resample_weights(rows.thread)
    shares = (estimate(ratio(weights @ (given & kind), weights @ kind)) for kind in (gold, ~gold))
    return SourceReport(len(rows), int(gold.sum()), *shares)
