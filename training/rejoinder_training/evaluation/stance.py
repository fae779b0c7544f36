"""The report on stance and premise: RuArg's macro F1, which leaves out "irrelevant"."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from rejoinder.domain.stance import IRRELEVANT, ON_TOPIC, Position
from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import RstLstmShape
from rejoinder_inference.arrays import Floats
from rejoinder_inference.steps.stance import StancePredictor
from rejoinder_training.datasets.corpus import Thread
from rejoinder_training.evaluation.metrics import Estimate, TagScores, estimate, resample_weights
from rejoinder_training.evaluation.stance_cases import Case, read_cases
from rejoinder_training.frozen_model import FrozenModel

BASE = RstLstmShape(tree=False, thread=False)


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


def score(frozen: FrozenModel, threads: Sequence[Thread]) -> Answers:
    """Gives the model's answers beside those of its base classifier alone."""
    cases = some_cases(frozen, threads, frozen.model.shape("rst_lstm", RstLstmShape).single_pass)
    base = frozen.changed(shapes={**frozen.model.shapes, "rst_lstm": msgspec.to_builtins(BASE)})
    return Answers(cases, {"base": answer(base, cases), "model": answer(frozen, cases)})


def answer(frozen: FrozenModel, cases: Sequence[Case]) -> list[Position]:
    return StancePredictor(frozen.model, frozen.runtime)([case.reading for case in cases])


def some_cases(frozen: FrozenModel, threads: Sequence[Thread], single_pass: bool) -> list[Case]:
    if cases := read_cases(frozen, threads, single_pass):
        return cases
    raise RejoinderError(
        "A split has no stance labels with a known title. "
        "Give stance and premise columns, and the submissions' dump with --posts."
    )


def join(parts: Sequence[Answers]) -> Answers:
    given = {name: [p for part in parts for p in part.given[name]] for name in parts[0].given}
    return Answers([case for part in parts for case in part.cases], given)


def report(answers: Answers) -> dict[str, CorpusReport]:
    """Reports on each corpus, and on each source of a corpus that joins several."""
    parts: dict[str, list[int]] = defaultdict(list)
    for row, case in enumerate(answers.cases):
        parts[case.corpus].append(row)
        if case.source:
            parts[f"{case.corpus}: {case.source}"].append(row)
    reports = {}
    for part, rows in sorted(parts.items()):
        given = {name: [each[row] for row in rows] for name, each in answers.given.items()}
        reports[part] = _corpus(Answers([answers.cases[row] for row in rows], given))
    return reports


def _corpus(answers: Answers) -> CorpusReport:
    threads = np.array([case.thread for case in answers.cases])
    topics = np.array([case.topic for case in answers.cases])
    has_tree = np.array([case.reading.tree.size > 1 for case in answers.cases])
    gold = np.array([case.gold for case in answers.cases], str)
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
