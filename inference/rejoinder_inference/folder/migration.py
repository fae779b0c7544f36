"""Brings a model of formats 1 to 3 into today's form, with the same results and version.

Their versions are hashes of the records below, so those must never change.
"""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.architecture import (
    MOVE_FEATURES,
    OVERLAP_FEATURES,
    ROLES,
    STANCE_SCORES,
    SURFACE_FEATURES,
    THREAD_FEATURES,
    RstLstmShape,
)
from rejoinder_inference.arrays import Rows
from rejoinder_inference.calibration import Calibration, Curve
from rejoinder_inference.folder.model import Model

_RENAMED = {
    "decoder": "ncodip",
    "parser": "rst_parser",
    "base": "rst_lstm.base",
    "claim_gate": "rst_lstm.claim_gate",
}


class Manifest(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int
    normaliser: int
    backbone: dict[str, Any]
    sha256: dict[str, str]
    architecture: dict[str, Any]
    tagger: bool = True
    parser: dict[str, Any] | None = None
    base: dict[str, Any] | None = None
    rst_lstm: dict[str, Any] | None = None
    claim_gate: bool = False
    languages: tuple[str, ...] = ()


class EarlierCalibration(msgspec.Struct, frozen=True):
    tags: dict[str, Curve]
    responsiveness: dict[str, float]

    def __post_init__(self) -> None:
        Calibration(self.tags)  # which refuses another tagset


class Forecaster(msgspec.Struct, frozen=True):
    weights: dict[str, float]
    threshold: float

    def __post_init__(self) -> None:
        if self.weights.keys() != {"intercept", *TAG_NAMES, *(f"parent_{t}" for t in TAG_NAMES)}:
            raise ValueError("the forecaster is for another tagset")


def migrate(
    model: Model, manifest: Manifest, earlier: EarlierCalibration, forecaster: Forecaster | None
) -> Model:
    """Renames the weights, and gives each later layer the weights with which it changes nothing."""
    width = model.backbone_config["hidden_size"]
    weights = {}
    for name, weight in model.weights.items():
        network, _, rest = name.partition(".")
        weights[f"{_RENAMED.get(network, network)}.{rest}"] = weight

    architecture = manifest.architecture | {"interplay": False}
    shapes = {"encoder": architecture}
    later = _linear("encoder.peak", width, width)
    later |= _linear("encoder.surface", SURFACE_FEATURES, width)
    if manifest.tagger:
        shapes["ncodip"] = architecture
        later |= _norm("ncodip.interplay.norm", width)
        later["ncodip.interplay.mix.weight"] = np.zeros((width, width + OVERLAP_FEATURES))
        if not architecture["speaker_turns"]:
            first = "ncodip.heads.first.weight"
            weights[first] = np.pad(weights[first], [(0, 0), (0, 1)])
    if manifest.parser:
        shapes["rst_parser"] = manifest.parser
    if manifest.base and manifest.rst_lstm:
        base = {"base_hidden": manifest.base["hidden"], "dropout": manifest.base["dropout"]}
        shapes["rst_lstm"] = manifest.rst_lstm | base | {"moves": False}
        later |= _stance_layers(width, msgspec.convert(shapes["rst_lstm"], RstLstmShape))
    if forecaster:
        shapes["forecaster"] = {}
        later |= _forecaster(width, forecaster.weights)

    calibration = Calibration(
        earlier.tags,
        substance=earlier.responsiveness,
        alert_threshold=forecaster.threshold if forecaster else None,
    )
    graphs = {name: graph for name, graph in model.graphs.items() if name.split(".")[0] in shapes}
    return replace(
        model, shapes=shapes, weights=later | weights, graphs=graphs, calibration=calibration
    )


def _stance_layers(width: int, shape: RstLstmShape) -> dict[str, Rows]:
    gates = 5 * shape.hidden
    return {
        **_linear("rst_lstm.claim_gate", width, 1),
        **_linear("rst_lstm.tree.node", STANCE_SCORES + len(ROLES), gates),
        "rst_lstm.tree.parts.weight": np.zeros((gates, 2 * shape.hidden)),
        **_linear("rst_lstm.tree.heads", shape.hidden, STANCE_SCORES),
        **_linear("rst_lstm.thread", THREAD_FEATURES, STANCE_SCORES),
        "rst_lstm.moves.weight": np.zeros((STANCE_SCORES, MOVE_FEATURES)),
    }


def _forecaster(width: int, terms: dict[str, float]) -> dict[str, Rows]:
    return {
        **_norm("forecaster.tension.0", width),
        **_linear("forecaster.tension.1", width, 1),
        "forecaster.own.weight": np.array([[*(terms[tag] for tag in TAG_NAMES), 0]]),
        "forecaster.own.bias": np.array([terms["intercept"]]),
        "forecaster.inherited.weight": np.array([[*(terms[f"parent_{t}"] for t in TAG_NAMES), 0]]),
        "forecaster.inherited.bias": np.zeros(1),
    }


def _linear(name: str, inputs: int, outputs: int) -> dict[str, Rows]:
    return {f"{name}.weight": np.zeros((outputs, inputs)), f"{name}.bias": np.zeros(outputs)}


def _norm(name: str, width: int) -> dict[str, Rows]:
    return {f"{name}.weight": np.ones(width), f"{name}.bias": np.zeros(width)}
