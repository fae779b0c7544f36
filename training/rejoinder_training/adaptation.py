"""Fits a model to one community from a few hundred labels, without torch.

Each tag's last layer is linear in a small hidden layer. It is fitted again, drawn toward what it
was, and kept only where that gains on held-out threads. The result is an ordinary model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import msgspec
import numpy as np
import onnxruntime
from scipy.special import expit

from rejoinder.domain.fingerprints import fingerprint
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.arrays import Flags, Floats, Indices, Rows
from rejoinder_inference.calibration import Curve
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import open_runtime
from rejoinder_inference.runtimes.recording import RecordingRuntime
from rejoinder_training.datasets.corpus import Thread, assign_folds, with_tags
from rejoinder_training.evaluation.metrics import Estimate, TagScores, estimate, resample_weights
from rejoinder_training.evaluation.predictions import LabelledSet, Predictions
from rejoinder_training.evaluation.tagger import quality
from rejoinder_training.logistic import logistic, rounded

FOLDS = 5
FEWEST_LABELS = 50
FEWEST_EXAMPLES = 5

_CALL, _SECOND, _BIAS = "ncodip.forward", "ncodip.heads.second", "ncodip.heads.bias"
# Prior standard deviations, in log odds: of the shift, the change of slope, and the hidden layer.
_SHIFT, _SLOPE, _HIDDEN = 1.0, 0.25, 0.7
_LEAST_GAIN = 0.02
_CONFIDENCE = 0.8  # the share of resamples in which a tag must gain


class TagChange(msgspec.Struct):
    """Cross-validated F1."""

    examples: int
    before: float
    after: float
    is_changed: bool


class Report(msgspec.Struct):
    """The means are cross-validated with the choice of tags inside each fold, so none flatters."""

    comments: int
    threads: int
    tags: dict[str, TagChange]
    macro_f1_before: Estimate | None
    macro_f1_after: Estimate | None
    gain: Estimate | None


@dataclass(frozen=True, slots=True)
class _Fit:
    """Gives log odds of `scale * the old ones + hidden @ weights + shift`."""

    scale: float
    weights: Floats
    shift: float
    threshold: float


@dataclass(frozen=True)
class _Tag:
    """One tag's labelled comments."""

    log_odds: Floats
    hidden: Floats  # [n, head size]
    given: Flags
    gold: Flags
    thread: np.typing.NDArray[np.str_]
    fold: Indices

    def __getitem__(self, rows: Flags) -> "_Tag":
        return _Tag(*(getattr(self, field.name)[rows] for field in fields(self)))

    def fit(self) -> _Fit:
        centre = self.hidden.mean(0)
        unit = _HIDDEN / max(float(self.hidden.var(0).sum() ** 0.5), 1e-6)
        columns = np.full(len(self.gold), _SHIFT), _SLOPE * self.log_odds
        features = np.column_stack([*columns, unit * (self.hidden - centre)])
        prior = np.zeros(features.shape[1])
        prior[1] = 1 / _SLOPE
        fitted = logistic(features, self.gold.astype(float), prior)
        weights = unit * fitted[2:]
        # Trends are counts, so the threshold matches the tag's share, as it does in training.
        threshold = np.quantile(expit(features @ fitted), 1 - self.gold.mean()).clip(0.05, 0.5)
        return _Fit(_SLOPE * fitted[1], weights, _SHIFT * fitted[0] - centre @ weights, threshold)

    def given_by(self, fit: _Fit | None) -> Flags:
        if fit is None:
            return self.given
        log_odds = fit.scale * self.log_odds + self.hidden @ fit.weights + fit.shift
        return np.asarray(expit(log_odds) >= fit.threshold)

    def held_out(self, fit: Callable[["_Tag"], _Fit | None]) -> Flags:
        given = self.given.copy()
        for fold in np.unique(self.fold):
            rows = self.fold == fold
            given[rows] = self[rows].given_by(fit(self[~rows]))
        return given

    @cached_property
    def refitted(self) -> Flags:
        return self.held_out(_Tag.fit)

    def fit_if_it_gains(self) -> _Fit | None:
        if min(self.gold.sum(), (~self.gold).sum()) < FEWEST_EXAMPLES:
            return None
        both = np.column_stack([self.given, self.refitted])
        f1 = TagScores(both, np.tile(self.gold, (2, 1)).T, resample_weights(self.thread)).f1
        gain = np.nan_to_num(f1[:, 1]) - np.nan_to_num(f1[:, 0])
        return self.fit() if gain[0] >= _LEAST_GAIN and (gain > 0).mean() >= _CONFIDENCE else None


def adapt(model: Model, threads: Sequence[Thread]) -> tuple[Model | None, Report]:
    """Gives the adapted model, or None where no tag gains, and the held-out scores."""
    threads = with_tags(threads)
    if (labels := sum(len(thread.labels) for thread in threads)) < FEWEST_LABELS:
        raise RejoinderError(
            f"Adapting takes {FEWEST_LABELS} or more comments with tags, and there are {labels}. "
            "Label about 200: `rejoinder labels --sample 200` draws them."
        )
    fold_of = assign_folds(threads, FOLDS)
    rows, hidden = _predict(model, threads)
    fold = np.array([fold_of[id_] for id_ in rows.thread])

    curves = dict(model.calibration.tags)
    second, bias = (model.weights[name].astype(float) for name in (_SECOND, _BIAS))
    chosen, refitted, changes = rows.given.copy(), rows.given.copy(), {}
    for column, name in enumerate(TAG_NAMES):
        curve, gold = curves[name], rows.gold[:, column]
        if gold.sum() < FEWEST_EXAMPLES:
            continue
        log_odds = curve.slope * rows.logits[:, column].astype(float) + curve.intercept
        tag = _Tag(log_odds, hidden[:, column], rows.given[:, column], gold, rows.thread, fold)
        chosen[:, column] = tag.held_out(_Tag.fit_if_it_gains)
        fit = tag.fit_if_it_gains()
        before, after = (_f1(given, gold) for given in (tag.given, tag.refitted))
        changes[name] = TagChange(int(gold.sum()), before, after, fit is not None)
        if fit:
            second[column] = fit.scale * curve.slope * second[column] + fit.weights
            bias[column] = fit.scale * (curve.slope * bias[column] + curve.intercept) + fit.shift
            curves[name] = Curve(1.0, 0.0, *rounded([fit.threshold]))
            refitted[:, column] = tag.refitted

    weights, scored = resample_weights(rows.thread), np.isin(TAG_NAMES, [*changes])
    before_all, after_all = (
        TagScores(g, rows.gold, weights).macro(scored) for g in (rows.given, chosen)
    )
    means = map(estimate, (before_all, after_all, after_all - before_all))
    report = Report(len(rows), len(fold_of), changes, *means)
    if not (changed := {name for name, change in changes.items() if change.is_changed}):
        return None, report
    changed |= {signal.name for signal in SIGNALS if signal.tags & changed}
    measured = quality(replace(rows, given=refitted))
    learned = {fingerprint(t.turns[place].text) for t in threads for place in t.labels}
    adapted = model.changed(
        weights={**model.weights, _SECOND: second, _BIAS: bias},
        calibration=msgspec.structs.replace(model.calibration, tags=curves),
        quality={**model.quality, **{name: measured[name] for name in sorted(changed)}},
        learned_from=model.learned_from | learned,
    )
    return adapted, report


def _f1(given: Flags, gold: Flags) -> float:
    return float(2 * (given & gold).sum() / (given.sum() + gold.sum()))


def _predict(model: Model, threads: Sequence[Thread]) -> tuple[Predictions, Floats]:
    """Gives the model's answers, and each tag's hidden layer as [n, tags, head size]."""
    runtime = open_runtime(model)
    recorder = RecordingRuntime(runtime)
    rows = LabelledSet(Annotator(model, recorder), threads).predict()
    calls = [each.inputs for each in recorder.calls if each.call == _CALL]
    # The scorer takes comments level by level, so each is found again by its logits.
    logits = np.concatenate([runtime.run(_CALL, *inputs)[0] for inputs in calls])
    place_of = {row.tobytes(): place for place, row in enumerate(logits)}
    places = [place_of[row.tobytes()] for row in rows.logits]
    inputs = [np.concatenate(column)[places] for column in zip(*calls, strict=True)]
    return rows, _hidden_layer(model, inputs)


def _hidden_layer(model: Model, inputs: Sequence[Rows]) -> Floats:
    """The graph takes its weights as inputs, so a last layer that picks one unit reads it out."""
    session = onnxruntime.InferenceSession(model.graphs[_CALL], providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    feed = {name: model.weights[name].astype(np.float32) for name in names if name in model.weights}
    feed |= dict(zip([name for name in names if name not in feed], inputs, strict=True))
    feed[_BIAS] = np.zeros_like(feed[_BIAS])
    tags, size = feed[_SECOND].shape
    picks = (np.tile(unit, (tags, 1)) for unit in np.eye(size, dtype=np.float32))
    units = [session.run(None, feed | {_SECOND: pick})[0] for pick in picks]
    return np.stack(units, axis=-1).astype(float)
