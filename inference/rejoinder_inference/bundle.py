"""A trained tagger as a folder: complete, offline, and free of pickles."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from safetensors.torch import load, save
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoConfig, AutoModel

from rejoinder.errors import RejoinderError
from rejoinder.tagging import VERSION_LENGTH
from rejoinder.text import NORMALISER_VERSION
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.calibration import Calibration
from rejoinder_inference.ncodip import NCoDiP
from rejoinder_inference.passages import PassageReader

SHIPPED = Path(__file__).parent / "weights"

_FORMAT = 1
_MANIFEST = "tagger.json"
_TOKENIZER = "tokenizer.json"
_BACKBONE = "backbone.safetensors"
_HEADS = "heads.safetensors"
_CALIBRATION = "calibration.json"
FILES = (_MANIFEST, _CALIBRATION, _TOKENIZER, _BACKBONE, _HEADS)

_BACKBONE_PREFIX = "encoder.backbone."


class _Manifest(msgspec.Struct, frozen=True):
    format: int
    normaliser: int
    architecture: Architecture
    backbone: dict[str, Any]
    sha256: dict[str, str]


@dataclass(frozen=True, slots=True)
class Bundle:
    model: NCoDiP
    reader: PassageReader
    calibration: Calibration
    version: str


def save_model(
    folder: Path, model: NCoDiP, reader: PassageReader, calibration: Calibration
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
    save_calibration(folder, calibration)
    config = json.loads(model.encoder.backbone.config.to_json_string())
    config.pop("transformers_version", None)
    digests = {
        name: _sha256((folder / name).read_bytes()) for name in (_BACKBONE, _HEADS, _TOKENIZER)
    }
    manifest = _Manifest(_FORMAT, NORMALISER_VERSION, model.architecture, config, digests)
    _write_json(folder / _MANIFEST, manifest)


def save_calibration(folder: Path, calibration: Calibration) -> None:
    _write_json(folder / _CALIBRATION, calibration)


def load_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or SHIPPED
    try:
        manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Manifest)
        calibration = msgspec.json.decode((folder / _CALIBRATION).read_bytes(), type=Calibration)
        files = {name: (folder / name).read_bytes() for name in (_BACKBONE, _HEADS, _TOKENIZER)}
    except (OSError, msgspec.MsgspecError) as error:
        raise RejoinderError(
            f"{folder} is not a usable model ({error}). "
            "Give a folder from `rejoinder train tagger`."
        ) from None
    if (manifest.format, manifest.normaliser) != (_FORMAT, NORMALISER_VERSION):
        raise RejoinderError(f"The model in {folder} is from a later release. Upgrade Rejoinder.")
    for name, content in files.items():
        if _sha256(content) != manifest.sha256.get(name):
            raise RejoinderError(f"{folder / name} is damaged. Copy or install the model again.")

    backbone = AutoModel.from_config(AutoConfig.for_model(**manifest.backbone))
    model = NCoDiP(backbone, manifest.architecture)
    _fill(model, files)
    tokenizer = Tokenizer.from_buffer(files[_TOKENIZER])
    version = _sha256(msgspec.json.encode([manifest, calibration], order="sorted"))[:VERSION_LENGTH]
    return Bundle(
        model, PassageReader(tokenizer, manifest.architecture.max_tokens), calibration, version
    )


def _fill(model: nn.Module, files: dict[str, bytes]) -> None:
    model.float().load_state_dict(load(files[_BACKBONE]) | load(files[_HEADS]))
    model.eval().requires_grad_(False)


def _write_json(path: Path, value: msgspec.Struct) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
