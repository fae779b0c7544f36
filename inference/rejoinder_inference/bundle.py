"""Trained models as a folder: complete, offline, and free of pickles."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from safetensors.numpy import load, save
from tokenizers import Tokenizer

from rejoinder.domain.model_card import Quality
from rejoinder.domain.tagging import VERSION_LENGTH
from rejoinder.domain.text import NORMALISER_VERSION
from rejoinder.errors import RejoinderError
from rejoinder_inference.backbones import int8_graph
from rejoinder_inference.backbones.int8 import Int8Backbone
from rejoinder_inference.calibration import Calibration
from rejoinder_inference.encoder import Backbone, Encoder
from rejoinder_inference.forecaster import Forecaster
from rejoinder_inference.layers import Array, Layers
from rejoinder_inference.models import Models, Parts
from rejoinder_inference.passages import PassageReader

SHIPPED = Path(__file__).parent / "weights"
BACKBONE_PREFIX = "encoder.backbone."

_FORMAT = 3  # the defaults of `Parts` describe the earlier ones
_MANIFEST = "tagger.json"
_TOKENIZER = "tokenizer.json"
_BACKBONE = "backbone.safetensors"
_HEADS = "heads.safetensors"
_CALIBRATION = "calibration.json"
_QUALITY = "quality.json"
_FORECASTER = "forecaster.json"
_FILES = (_MANIFEST, _CALIBRATION, _TOKENIZER, _BACKBONE, _HEADS, _QUALITY, _FORECASTER)

# The other heads run in double precision, which costs little and hides the shape of the batch.
_READ_EVERY_TOKEN = ("encoder.", "parser.")

_Part = TypeVar("_Part")


class _Manifest(Parts, frozen=True, kw_only=True, omit_defaults=True):
    format: int
    normaliser: int
    backbone: dict[str, Any]
    sha256: dict[str, str]


@dataclass(frozen=True, slots=True)
class Trained:
    """A model as training makes it, and as its folder holds it."""

    parts: Parts
    backbone_config: dict[str, Any]
    weights: Mapping[str, Array]
    tokenizer: Tokenizer


@dataclass(frozen=True, slots=True)
class Bundle:
    """A model that is ready to run."""

    folder: Path
    reader: PassageReader
    encoder: Encoder
    model: Models
    calibration: Calibration
    forecaster: Forecaster | None
    quality: Mapping[str, Quality]
    version: str

    def require(self, part: _Part | None, name: str) -> _Part:
        if part is None:
            raise RejoinderError(
                f"The model in {self.folder} has no {name}. "
                "Train one with `rejoinder train`, or give no folder for the shipped weights."
            )
        return part


def save_model(folder: Path, trained: Trained, calibration: Calibration) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Half precision keeps the files small.
    heads = {name: np.ascontiguousarray(w, np.float16) for name, w in trained.weights.items()}
    backbone = {name: heads.pop(name) for name in list(heads) if name.startswith(BACKBONE_PREFIX)}
    files = {
        _BACKBONE: save(backbone),
        _HEADS: save(heads),
        _TOKENIZER: trained.tokenizer.to_str().encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    save_calibration(folder, calibration, {})
    manifest = _Manifest(
        **{name: getattr(trained.parts, name) for name in Parts.__struct_fields__},
        format=_FORMAT,
        normaliser=NORMALISER_VERSION,
        backbone=trained.backbone_config,
        sha256={name: _sha256(content) for name, content in files.items()},
    )
    _write_json(folder / _MANIFEST, manifest)


def save_calibration(
    folder: Path, calibration: Calibration, quality: Mapping[str, Quality]
) -> None:
    _write_json(folder / _CALIBRATION, calibration)
    _write_json(folder / _QUALITY, quality)
    (folder / _FORECASTER).unlink(missing_ok=True)  # it was fitted to other probabilities


def save_forecaster(folder: Path, forecaster: Forecaster) -> None:
    _write_json(folder / _FORECASTER, forecaster)


def copy_model(source: Path, folder: Path) -> None:
    """Only a model's own files are written, replaced or removed."""
    folder.mkdir(parents=True, exist_ok=True)
    if not folder.samefile(source):
        for name in _FILES:
            (folder / name).unlink(missing_ok=True)
            if (source / name).exists():
                shutil.copyfile(source / name, folder / name)


def load_trained(folder: Path) -> Trained:
    manifest = _read_json(folder / _MANIFEST, _Manifest)
    if manifest.format > _FORMAT or manifest.normaliser != NORMALISER_VERSION:
        raise RejoinderError(f"The model in {folder} is from a later release. Upgrade Rejoinder.")
    files = {name: _read(folder / name) for name in (_BACKBONE, _HEADS, _TOKENIZER)}
    for name, content in files.items():
        if _sha256(content) != manifest.sha256.get(name):
            raise _damaged(folder / name)
    weights = load(files[_BACKBONE]) | load(files[_HEADS])
    return Trained(manifest, manifest.backbone, weights, Tokenizer.from_buffer(files[_TOKENIZER]))


def load_bundle(folder: Path | None = None, torch_device: str | None = None) -> Bundle:
    """The encoder runs in int8 on the CPU, unless a device for torch is named."""
    folder = folder or SHIPPED
    trained = load_trained(folder)
    calibration = _read_json(folder / _CALIBRATION, Calibration)
    quality = _read_json(folder / _QUALITY, dict[str, Quality], is_optional=True) or {}
    forecaster = _read_json(folder / _FORECASTER, Forecaster, is_optional=True)
    identity = [part for part in (trained.parts, calibration, forecaster) if part]
    version = _sha256(msgspec.json.encode(identity, order="sorted"))[:VERSION_LENGTH]

    heads = Layers(
        {
            name: weight.astype(np.float32 if name.startswith(_READ_EVERY_TOKEN) else np.float64)
            for name, weight in trained.weights.items()
            if not name.startswith(BACKBONE_PREFIX)
        }
    )
    architecture = trained.parts.architecture
    reader = PassageReader(trained.tokenizer, architecture.max_tokens)
    encoder = Encoder(_backbone(trained, torch_device), heads.under("encoder"), architecture)
    model = Models(trained.parts, heads)
    return Bundle(folder, reader, encoder, model, calibration, forecaster, quality, version)


def _backbone(trained: Trained, torch_device: str | None) -> Backbone:
    weights = Layers(trained.weights).under("encoder").under("backbone").weights
    if torch_device is None and int8_graph.can_build(trained.backbone_config):
        return Int8Backbone(trained.backbone_config, weights)
    from rejoinder_inference.backbones.in_torch import TorchBackbone

    return TorchBackbone(trained.backbone_config, weights, torch_device or "cpu")


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise RejoinderError(
            f"{path.parent} is not a model: it has no {path.name}. "
            "Give a folder from `rejoinder train`."
        )
    return path.read_bytes()


def _read_json(path: Path, kind: Any, is_optional: bool = False) -> Any:
    if is_optional and not path.exists():
        return None
    try:
        return msgspec.json.decode(_read(path), type=kind)
    except (msgspec.MsgspecError, UnicodeDecodeError):
        raise _damaged(path) from None


def _damaged(path: Path) -> RejoinderError:
    return RejoinderError(f"{path} is damaged. Copy or install the model again.")


def _write_json(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
