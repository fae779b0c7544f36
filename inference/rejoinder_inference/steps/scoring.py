"""Runs the heads that read whole replies: abuse, then the tags, then what is built on those."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from rejoinder.domain.abuse import ABUSE_KINDS, WARM_TAGS
from rejoinder.domain.tags import AT_THE_PARENT, TAG_NAMES, from_bits, to_bits
from rejoinder_inference.arrays import Flags, Floats, Floats32
from rejoinder_inference.calibration import (
    DECIMALS,
    SUBSTANCE_TERMS,
    Calibration,
    Curves,
    probability,
)
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import Runtime
from rejoinder_inference.steps.context import Context, context_features
from rejoinder_inference.steps.replies import Replies

_MOST_WORDS = 300  # more earn nothing more
_BITS = 1 << np.arange(len(TAG_NAMES))
_WARM = np.isin(TAG_NAMES, [*WARM_TAGS])
_AT_THE_PARENT = np.isin(TAG_NAMES, [*AT_THE_PARENT])
_CALMING = np.isin(TAG_NAMES, ["Moderation", "Positive"])
_COMPLAINT = np.isin(TAG_NAMES, ["Complaint"])
_AGGRESSIVE = np.isin(TAG_NAMES, ["Aggressive"])


@dataclass(frozen=True, slots=True)
class Labels:
    """A row for each reply, and a column for each tag or kind of abuse."""

    logits: Floats32
    probabilities: Floats
    given: Flags


@dataclass(frozen=True, slots=True)
class ResponsivenessScores:
    relevance_logits: Floats32
    terms: Floats  # [replies, SUBSTANCE_TERMS]
    factors: Floats  # [replies, 3]: relevance, novelty and substance

    @property
    def scores(self) -> Floats:
        scores: Floats = self.factors.prod(1).round(DECIMALS)
        return scores


@dataclass(frozen=True, slots=True)
class Scores:
    """Everything but rhetoric. A part is None where the model lacks its network."""

    replies: Replies
    abuse: Labels | None
    tags: Labels
    responsiveness: ResponsivenessScores
    risk_inputs: list[Floats32]
    risk: Floats | None


class Scorer:
    def __init__(self, model: Model, runtime: Runtime, calibration: Calibration) -> None:
        model.require("ncodip")
        self._model = model
        self._architecture = model.architecture
        self._run = runtime.run
        self._calibration = calibration
        self._tag_curves = Curves(calibration.tags, TAG_NAMES)
        self._abuse_curves = Curves(calibration.abuse, ABUSE_KINDS)

    def __call__(self, replies: Replies) -> Scores:
        abuse = self._abuse(replies) if self._model.has("abuse") else None
        tags, parent_tags = self._tags(replies, abuse)
        inputs = _risk_inputs(replies, tags, parent_tags)
        has_forecaster = self._calibration.alert_threshold is not None
        risk = self._risk(inputs, tags, parent_tags) if has_forecaster else None
        responsiveness = self._responsiveness(replies, tags, abuse)
        return Scores(replies, abuse, tags, responsiveness, inputs, risk)

    def _abuse(self, replies: Replies) -> Labels:
        (logits,) = self._run("abuse.forward", replies.vectors)
        return Labels(logits, *self._abuse_curves(logits[:, : len(ABUSE_KINDS)]))

    def _tags(self, replies: Replies, abuse: Labels | None) -> tuple[Labels, Flags]:
        """Decodes from the root, so that each level sees the tags just given to the one above."""
        turns, size = replies.turns, (len(replies), len(TAG_NAMES))
        found = Labels(np.zeros(size, np.float32), np.zeros(size), np.zeros(size, bool))
        tags = [turn.tags or frozenset() for turn in turns]
        for rows in _levels(replies):
            contexts = [
                Context(
                    [tags[place] for place in replies.above[row]],
                    [turns[place].speaker for place in (*replies.above[row], replies.places[row])],
                    replies.overlap[row],
                )
                for row in rows
            ]
            vectors = replies.vectors[rows], replies.context_vectors[rows]
            features = context_features(contexts, self._architecture)
            (logits,) = self._run("ncodip.forward", *vectors, *features)
            probabilities, given = self._tag_curves(logits)
            if abuse:
                given &= ~(abuse.given[rows].any(1, keepdims=True) & _WARM)
            found.logits[rows], found.probabilities[rows] = logits, probabilities
            found.given[rows] = given
            for row, own in zip(rows, tag_sets(given), strict=True):
                tags[replies.places[row]] = own
        parent_bits = np.array([to_bits(tags[a[-1]]) if a else 0 for a in replies.above])
        return found, parent_bits[:, None] & _BITS > 0

    def _responsiveness(
        self, replies: Replies, tags: Labels, abuse: Labels | None
    ) -> ResponsivenessScores:
        ones, calibration = np.ones(len(replies)), self._calibration
        logits = rating = np.zeros((len(replies), 1), np.float32)
        relevance = novelty = ones
        if self._model.has("responsiveness"):
            own, parent = (
                (replies.vectors, replies.means),
                (replies.parent_vectors, replies.parent_means),
            )
            overlap = np.array(replies.overlap, np.float32)
            logits, rating = self._run("responsiveness.forward", *own, *parent, overlap)
            curve, novelty = calibration.relevance, replies.novelty.round(DECIMALS)
            relevance = probability(curve.slope * logits[:, 0] + curve.intercept)
        log_words = np.log1p(replies.words.clip(max=_MOST_WORDS))
        worst = abuse.probabilities.max(1) if abuse else 0 * ones
        terms = np.column_stack([ones, log_words, tags.probabilities, rating, worst])
        weights = [calibration.substance.get(term, 0.0) for term in SUBSTANCE_TERMS]
        substance = probability((terms * weights).sum(1))
        factors = np.column_stack([relevance, novelty, substance])
        return ResponsivenessScores(logits[:, 0], terms, factors)

    def _risk(self, inputs: list[Floats32], tags: Labels, parent_tags: Flags) -> Floats:
        """An insult foretells more, but its victim or a peacemaker must not get the alert."""
        forecast = probability(self._run("forecaster.forward", *inputs)[0][:, 0])
        is_attacked = parent_tags[:, _AGGRESSIVE]
        given = tags.given & ~(is_attacked & _COMPLAINT)  # to complain of an insult is no quarrel
        joins_in = given[:, _AT_THE_PARENT].any(1) & ~given[:, _CALMING].any(1)
        return np.where(joins_in, forecast, forecast * self._calibration.calm_share).round(DECIMALS)


def _risk_inputs(replies: Replies, tags: Labels, parent_tags: Flags) -> list[Floats32]:
    has_parent = [[bool(a) and not replies.turns[a[-1]].is_submission] for a in replies.above]
    inputs = replies.vectors, tags.probabilities, replies.parent_vectors, parent_tags, has_parent
    return [np.asarray(rows, np.float32) for rows in inputs]


def tag_sets(given: Flags) -> list[frozenset[str]]:
    return list(map(from_bits, (given @ _BITS).tolist()))


def _levels(replies: Replies) -> list[list[int]]:
    """Groups the rows, so that each comes after those of its ancestors."""
    turns = replies.turns
    above: list[int] = []
    for turn in turns:
        parent = turn.parent
        above.append(0 if parent is None else above[parent] + (turns[parent].tags is None))
    levels: dict[int, list[int]] = defaultdict(list)
    for row, place in enumerate(replies.places):
        levels[above[place]].append(row)
    return [levels[count] for count in sorted(levels)]
