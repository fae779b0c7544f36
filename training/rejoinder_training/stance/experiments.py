"""Scores a stance model, alone or beside its ablations."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from rejoinder.errors import RejoinderError
from rejoinder.rst import Tree
from rejoinder.text import Utterance
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.rst_lstm import RstLstm, RstLstmShape
from rejoinder_training.corpus import Thread
from rejoinder_training.stance.cases import Case, read_cases
from rejoinder_training.stance.evaluation import Answers, answer
from rejoinder_training.stance.fitting import fit_rst_lstm

_TEXT_ONLY = RstLstmShape(opener=False, parent=False)
_BASE = replace(_TEXT_ONLY, tree=False)
_PER_NODE = replace(_TEXT_ONLY, single_pass=False)

_OF_THE_TEXT = {
    "base": replace(_BASE, single_pass=False),
    "base + a linear layer": replace(_BASE, single_pass=False, refit=True),
    "RST-LSTM, per node": _PER_NODE,
    "RST-LSTM, per node, structure only": replace(_PER_NODE, relations=False),
    "RST-LSTM, single pass": _TEXT_ONLY,
}
_OF_THE_THREAD = {
    "single pass + original poster": replace(_TEXT_ONLY, opener=True),
    "single pass + parent": replace(_TEXT_ONLY, parent=True),
    "single pass + both": RstLstmShape(),
    "linear layer + both": RstLstmShape(tree=False, refit=True),
}


def score(bundle: Bundle, threads: Sequence[Thread], trees: Mapping[Utterance, Tree]) -> Answers:
    model = bundle.require(bundle.model.rst_lstm, "stance model")
    cases = _some(read_cases(bundle, threads, trees, model.shape.single_pass))
    base = RstLstm(_BASE).double()
    return Answers(cases, {"base": answer(base, cases), "model": answer(model, cases)})


def ablate(
    bundle: Bundle,
    training: Sequence[Thread],
    held_out: Sequence[Thread],
    trees: Mapping[Utterance, Tree],
    seed: int = 0,
) -> Answers:
    """Every variant stands on the same frozen encoder and base classifier."""
    has_replies = any(turn.parent is not None for thread in held_out for turn in thread.turns)
    variants = _OF_THE_TEXT | (_OF_THE_THREAD if has_replies else {})
    forms = (True, False)
    learnt = {form: _some(read_cases(bundle, training, trees, form)) for form in forms}
    asked = {form: _some(read_cases(bundle, held_out, trees, form)) for form in forms}
    given = {
        name: answer(fit_rst_lstm(learnt[shape.single_pass], shape, seed), asked[shape.single_pass])
        for name, shape in variants.items()
    }
    return Answers(asked[True], given)


def _some(cases: list[Case]) -> list[Case]:
    if not cases:
        raise RejoinderError(
            "A split has no stance labels with a known title. "
            "Give stance and premise columns, and the submissions' dump with --posts."
        )
    return cases
