"""Scores RST-LSTM beside its ablations, which all stand on one frozen base classifier."""

from collections.abc import Sequence

from msgspec.structs import replace

from rejoinder_inference.architecture import RstLstmShape
from rejoinder_training.datasets.corpus import Thread
from rejoinder_training.evaluation.stance import BASE, Answers, answer, some_cases
from rejoinder_training.fitting.stance import fit_thread_layer, fit_tree
from rejoinder_training.fitting.stance_stages import Stages
from rejoinder_training.frozen_model import FrozenModel

_LINEAR = RstLstmShape(opener=False, ancestors=0, moves=False)
_IN_THREAD = {
    "+ a linear layer": _LINEAR,
    "+ original poster": replace(_LINEAR, opener=True),
    "+ parent": replace(_LINEAR, ancestors=1),
    "+ parent, grandparent": replace(_LINEAR, ancestors=2),
    "+ all": RstLstmShape(),
}


def ablate(
    frozen: FrozenModel, stages: Stages, held_out: Sequence[Thread], seed: int = 0
) -> Answers:
    learnt, asked = (some_cases(frozen, t, single_pass=False) for t in (stages.tree, held_out))
    base = fit_tree(frozen, learnt, BASE, seed)
    given = {"base": answer(base, asked)}
    for name, relations in (("RST-LSTM, per node", True), ("the same, structure only", False)):
        given[name] = answer(
            fit_tree(frozen, learnt, RstLstmShape(relations=relations), seed), asked
        )

    learnt, asked = (some_cases(frozen, t, single_pass=True) for t in (stages.tree, held_out))
    single_pass = fit_tree(frozen, learnt, RstLstmShape(), seed)
    given["RST-LSTM, single pass"] = answer(single_pass, asked)
    # The control: how much of a gain is no more than weighing the base's scores again.
    unseen = some_cases(frozen, stages.thread, single_pass=True) if stages.thread else learnt
    variants = {"base + a linear layer": (base, replace(_LINEAR, tree=False))}
    if stages.thread:
        variants["base + all"] = base, RstLstmShape(tree=False)
        variants |= {f"single pass {n}": (single_pass, shape) for n, shape in _IN_THREAD.items()}
    for name, (of_text, shape) in variants.items():
        given[name] = answer(fit_thread_layer(of_text, unseen, shape), asked)
    return Answers(asked, given)
