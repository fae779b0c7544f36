"""Scores a stance model, alone or beside its ablations."""

from collections.abc import Sequence

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.layers import Layers
from rejoinder_inference.rst_lstm import RstLstm, RstLstmShape
from rejoinder_training.corpus import Thread
from rejoinder_training.stance.cases import Case, read_cases
from rejoinder_training.stance.evaluation import Answers, answer
from rejoinder_training.stance.fitting import add_thread_layer, fit_rst_lstm
from rejoinder_training.stance.stages import Stages

_BASE = RstLstm(Layers({}), RstLstmShape(tree=False, thread=False))

# Whether the thread layer is told of the original poster, and of how many ancestors.
_IN_THREAD = {
    "+ a linear layer": (False, 0),
    "+ original poster": (True, 0),
    "+ parent": (False, 1),
    "+ parent, grandparent": (False, 2),
    "+ all": (True, 2),
}


def score(bundle: Bundle, threads: Sequence[Thread], parser: Bundle) -> Answers:
    model = bundle.require(bundle.model.rst_lstm, "stance model")
    cases = _some(read_cases(bundle, threads, parser, model.shape.single_pass))
    return Answers(cases, {"base": answer(_BASE, cases), "model": answer(model, cases)})


def ablate(
    bundle: Bundle,
    stages: Stages,
    held_out: Sequence[Thread],
    parser: Bundle,
    seed: int = 0,
) -> Answers:
    """Every variant stands on the same frozen encoder and base classifier."""

    def read(threads: Sequence[Thread], single_pass: bool) -> list[Case]:
        return _some(read_cases(bundle, threads, parser, single_pass))

    learnt, asked = read(stages.tree, single_pass=False), read(held_out, single_pass=False)
    given = {"base": answer(_BASE, asked)}
    for name, relations in (("RST-LSTM, per node", True), ("the same, structure only", False)):
        given[name] = answer(fit_rst_lstm(learnt, RstLstmShape(relations=relations), seed), asked)

    learnt, asked = read(stages.tree, single_pass=True), read(held_out, single_pass=True)
    single_pass = fit_rst_lstm(learnt, RstLstmShape(), seed)
    given["RST-LSTM, single pass"] = answer(single_pass, asked)
    # The control: how much of a gain is no more than weighing the base's scores again.
    unseen = read(stages.thread, single_pass=True) if stages.thread else learnt
    given["base + a linear layer"] = answer(add_thread_layer(_BASE, unseen, False, 0), asked)
    if stages.thread:
        given["base + all"] = answer(add_thread_layer(_BASE, unseen), asked)
        for name, inputs in _IN_THREAD.items():
            given[f"single pass {name}"] = answer(
                add_thread_layer(single_pass, unseen, *inputs), asked
            )
    return Answers(asked, given)


def _some(cases: list[Case]) -> list[Case]:
    if not cases:
        raise RejoinderError(
            "A split has no stance labels with a known title. "
            "Give stance and premise columns, and the submissions' dump with --posts."
        )
    return cases
