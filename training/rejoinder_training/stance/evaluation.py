"""The report on stance and premise: RuArg's macro F1, which leaves out "irrelevant"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from rejoinder.domain.stance import IRRELEVANT, ON_TOPIC, Position
from rejoinder_inference.calibration import Floats
from rejoinder_inference.rst_lstm import RstLstm, positions
from rejoinder_training.metrics import Estimate, TagScores, estimate, resample_weights
from rejoinder_training.stance.cases import Case


@dataclass(frozen=True, slots=True)
class Answers:
    cases: Sequence[Case]
    given: Mapping[str, Sequence[Position]]  # by variant; gains are over the first


class HeadReport(msgspec.Struct):
    macro_f1: Estimate | None
    gain: Estimate | None
    macro_f1_several_units: Estimate | None
    by_class: dict[str, Estimate | None]
    by_topic: dict[str, Estimate | None]


class VariantReport(msgspec.Struct):
    stance: HeadReport
    premise: HeadReport
    irrelevant_given: float


class CorpusReport(msgspec.Struct):
    labels: int
    threads: int
    one_unit: float
    irrelevant_labelled: float
    variants: dict[str, VariantReport]


def answer(model: RstLstm, cases: Sequence[Case]) -> list[Position]:
    given = positions(model([case.reading for case in cases]))
    return [p if case.is_claim else IRRELEVANT for case, p in zip(cases, given, strict=True)]


def join(parts: Sequence[Answers]) -> Answers:
    given = {name: [p for part in parts for p in part.given[name]] for name in parts[0].given}
    return Answers([case for part in parts for case in part.cases], given)


def report(answers: Answers) -> dict[str, CorpusReport]:
    reports = {}
    for corpus in sorted({case.corpus for case in answers.cases}):
        rows = [row for row, case in enumerate(answers.cases) if case.corpus == corpus]
        given = {name: [each[row] for row in rows] for name, each in answers.given.items()}
        reports[corpus] = _corpus(Answers([answers.cases[row] for row in rows], given))
    return reports


def _corpus(answers: Answers) -> CorpusReport:
    threads = np.array([case.thread for case in answers.cases])
    topics = np.array([case.topic for case in answers.cases])
    has_tree = np.array([case.reading.tree.size > 1 for case in answers.cases])
    gold = np.array([case.gold for case in answers.cases])
    weights = resample_weights(threads)
    by_topic = {str(topic): weights[:, topics == topic] for topic in np.unique(topics)}

    def f1(given: Sequence[Position], head: int, trees_only: bool = False) -> Floats:
        """[topics, 1 + resamples, classes]."""
        counted = (has_tree | (not trees_only))[:, None]
        said, true = ((np.array(x)[:, [head]] == ON_TOPIC) & counted for x in (given, gold))
        scores = [TagScores(said[topics == t], true[topics == t], w) for t, w in by_topic.items()]
        return np.stack([np.where(s.support > 0, s.f1, np.nan) for s in scores])

    def head_report(given: Sequence[Position], head: int) -> HeadReport:
        own, first = f1(given, head), f1(next(iter(answers.given.values())), head)
        return HeadReport(
            estimate(own.mean((0, 2))),
            estimate((own - first).mean((0, 2))),
            estimate(f1(given, head, trees_only=True).mean((0, 2))),
            {name: estimate(own[..., i].mean(0)) for i, name in enumerate(ON_TOPIC)},
            {name: estimate(own[i].mean(1)) for i, name in enumerate(by_topic) if name},
        )

    return CorpusReport(
        labels=len(gold),
        threads=len(np.unique(threads)),
        one_unit=float(1 - has_tree.mean()),
        irrelevant_labelled=float((gold[:, 0] == IRRELEVANT.stance).mean()),
        variants={
            name: VariantReport(
                head_report(given, 0), head_report(given, 1), given.count(IRRELEVANT) / len(given)
            )
            for name, given in answers.given.items()
        },
    )
