"""Trained models as a folder: complete, offline, and free of pickles."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from safetensors.torch import load, save
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoConfig, AutoModel

from rejoinder.errors import RejoinderError
from rejoinder.model_card import Quality
from rejoinder.tagging import VERSION_LENGTH
from rejoinder.text import NORMALISER_VERSION
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.calibration import Calibration
from rejoinder_inference.forecaster import Forecaster
from rejoinder_inference.models import Models
from rejoinder_inference.passages import PassageReader
from rejoinder_inference.rst.network import ParserShape
from rejoinder_inference.rst_lstm import BaseShape, RstLstmShape

SHIPPED = Path(__file__).parent / "weights"

_FORMAT = 2  # 1 is a tagger alone, which the defaults below describe
_MANIFEST = "tagger.json"
_TOKENIZER = "tokenizer.json"
_BACKBONE = "backbone.safetensors"
_HEADS = "heads.safetensors"
_CALIBRATION = "calibration.json"
_QUALITY = "quality.json"
_FORECASTER = "forecaster.json"
_FILES = (_MANIFEST, _CALIBRATION, _TOKENIZER, _BACKBONE, _HEADS, _QUALITY, _FORECASTER)

_BACKBONE_PREFIX = "encoder.backbone."

_Part = TypeVar("_Part")


class _Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int
    normaliser: int
    architecture: Architecture
    backbone: dict[str, Any]
    sha256: dict[str, str]
    tagger: bool = True
    parser: ParserShape | None = None
    base: BaseShape | None = None
    rst_lstm: RstLstmShape | None = None
    claim_gate: bool = False


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    model: Models
    reader: PassageReader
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


def save_model(
    folder: Path, model: Models, reader: PassageReader, calibration: Calibration
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Half precision keeps the files small. They are widened again on loading.
    weights = {name: value.half().cpu() for name, value in model.state_dict().items()}
    backbone = {
        name: weights.pop(name) for name in list(weights) if name.startswith(_BACKBONE_PREFIX)
    }
    (folder / _BACKBONE).write_bytes(save(backbone))
    (folder / _HEADS).write_bytes(save(weights))
    reader.tokenizer.save(str(folder / _TOKENIZER), pretty=False)
    save_calibration(folder, calibration, {})
    config = json.loads(model.encoder.backbone.config.to_json_string())
    config.pop("transformers_version", None)
    digests = {
        name: _sha256((folder / name).read_bytes()) for name in (_BACKBONE, _HEADS, _TOKENIZER)
    }
    manifest = _Manifest(
        _FORMAT,
        NORMALISER_VERSION,
        model.architecture,
        config,
        digests,
        tagger=model.decoder is not None,
        parser=model.parser.shape if model.parser else None,
        base=model.base.shape if model.base else None,
        rst_lstm=model.rst_lstm.shape if model.rst_lstm else None,
        claim_gate=model.claim_gate is not None,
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


def load_bundle(folder: Path | None = None, device: str = "cpu") -> Bundle:
    folder = folder or SHIPPED
    try:
        manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Manifest)
        calibration = msgspec.json.decode((folder / _CALIBRATION).read_bytes(), type=Calibration)
        quality = msgspec.json.decode(_optional(folder / _QUALITY, b"{}"), type=dict[str, Quality])
        forecaster = msgspec.json.decode(
            _optional(folder / _FORECASTER, b"null"), type=Forecaster | None
        )
        files = {name: (folder / name).read_bytes() for name in (_BACKBONE, _HEADS, _TOKENIZER)}
    except (OSError, msgspec.MsgspecError) as error:
        raise RejoinderError(
            f"{folder} is not a usable model ({error}). Give a folder from `rejoinder train`."
        ) from None
    if manifest.format > _FORMAT or manifest.normaliser != NORMALISER_VERSION:
        raise RejoinderError(f"The model in {folder} is from a later release. Upgrade Rejoinder.")
    for name, content in files.items():
        if _sha256(content) != manifest.sha256.get(name):
            raise RejoinderError(f"{folder / name} is damaged. Copy or install the model again.")

    backbone = AutoModel.from_config(AutoConfig.for_model(**manifest.backbone))
    model = Models(
        backbone,
        manifest.architecture,
        tagger=manifest.tagger,
        parser=manifest.parser,
        base=manifest.base,
        rst_lstm=manifest.rst_lstm,
        claim_gate=manifest.claim_gate,
    )
    _fill(model, files)
    tokenizer = Tokenizer.from_buffer(files[_TOKENIZER])
    identity = [part for part in (manifest, calibration, forecaster) if part]
    version = _sha256(msgspec.json.encode(identity, order="sorted"))[:VERSION_LENGTH]
    reader = PassageReader(tokenizer, manifest.architecture.max_tokens)
    return Bundle(folder, model.serve_on(device), reader, calibration, forecaster, quality, version)


def _optional(path: Path, default: bytes) -> bytes:
    return path.read_bytes() if path.exists() else default


def _fill(model: nn.Module, files: dict[str, bytes]) -> None:
    model.float().load_state_dict(load(files[_BACKBONE]) | load(files[_HEADS]))
    model.eval().requires_grad_(False)


def _write_json(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
