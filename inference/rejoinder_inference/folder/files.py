"""Saves a model to its folder, and loads it again."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors.numpy import load, save

from rejoinder.domain.model_card import Quality
from rejoinder.domain.tagging import VERSION_LENGTH
from rejoinder.domain.text import NORMALISER_VERSION
from rejoinder.errors import RejoinderError
from rejoinder_inference.arrays import Rows
from rejoinder_inference.calibration import Calibration
from rejoinder_inference.folder import migration
from rejoinder_inference.folder.model import BACKBONE_PREFIX, Model

SHIPPED = Path(__file__).parents[1] / "weights"

_FORMAT = 4
_MANIFEST = "tagger.json"
_TOKENIZER = "tokenizer.json"
_BACKBONE = "backbone.safetensors"
_HEADS = "heads.safetensors"
_CALIBRATION = "calibration.json"
_QUALITY = "quality.json"
_LEARNED_FROM = "learned_from.json"
_EARLIER_FORECASTER = "forecaster.json"
_GRAPHS = "graphs"


class _Header(msgspec.Struct, frozen=True):
    """What the manifests of all formats have."""

    format: int
    normaliser: int
    backbone: dict[str, Any]
    sha256: dict[str, str]
    languages: tuple[str, ...] = ()


class _Manifest(_Header, frozen=True):
    networks: dict[str, dict[str, Any]] = {}
    # The version that an earlier format gave it, under today's, so that any change ends that.
    known_as: dict[str, str] = {}


def save_model(folder: Path, model: Model) -> Model:
    """Writes only a model's own files, and gives the model as it will be loaded."""
    heads = {name: as_stored(name, weight) for name, weight in model.weights.items()}
    backbone = {name: heads.pop(name) for name in list(heads) if name.startswith(BACKBONE_PREFIX)}
    files = {
        _BACKBONE: save(backbone),
        _HEADS: save(heads),
        _TOKENIZER: model.tokenizer.encode(),
        **{f"{_GRAPHS}/{name}.onnx": graph for name, graph in model.graphs.items()},
    }
    (folder / _GRAPHS).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    manifest = _Manifest(
        _FORMAT,
        NORMALISER_VERSION,
        dict(model.backbone_config),
        {name: _sha256(content) for name, content in files.items()},
        model.languages,
        {name: dict(shape) for name, shape in model.shapes.items()},
    )
    if model.version not in ("", version := _version(manifest, model.calibration)):
        manifest = msgspec.structs.replace(manifest, known_as={version: model.version})
    _write_json(folder / _CALIBRATION, model.calibration)
    _write_json(folder / _QUALITY, model.quality)
    (folder / _LEARNED_FROM).unlink(missing_ok=True)
    if model.learned_from:
        _write_json(folder / _LEARNED_FROM, sorted(model.learned_from))
    _write_json(folder / _MANIFEST, manifest)
    (folder / _EARLIER_FORECASTER).unlink(missing_ok=True)
    return load_model(folder)


def as_stored(name: str, weight: Rows) -> Rows:
    """Half precision keeps the files small. The forecaster's few weights lose nothing."""
    return np.ascontiguousarray(
        weight, np.float32 if name.startswith("forecaster.") else np.float16
    )


def load_model(folder: Path | None = None) -> Model:
    """Loads the shipped model, or one in a folder of any format. The folder is never changed."""
    folder = folder or SHIPPED
    header = _read_json(folder / _MANIFEST, _Header)
    if header.format > _FORMAT or header.normaliser != NORMALISER_VERSION:
        raise RejoinderError(f"The model in {folder} is from a later release. Upgrade Rejoinder.")
    files = {}
    for name in {_BACKBONE, _HEADS, _TOKENIZER, *filter(_is_graph, header.sha256)}:
        files[name] = _read(folder / name)
        if _sha256(files[name]) != header.sha256.get(name):
            raise _damaged(folder / name)
    model = Model(
        shapes={},
        backbone_config=header.backbone,
        tokenizer=files[_TOKENIZER].decode(),
        weights=load(files[_BACKBONE]) | load(files[_HEADS]),
        graphs={Path(name).stem: files[name] for name in sorted(files) if _is_graph(name)},
        languages=header.languages,
        quality=_read_json(folder / _QUALITY, dict[str, Quality], is_optional=True) or {},
        learned_from=frozenset(
            _read_json(folder / _LEARNED_FROM, list[int], is_optional=True) or ()
        ),
    )
    if header.format < _FORMAT:
        return _migrated(folder, model)
    manifest = _read_json(folder / _MANIFEST, _Manifest)
    calibration = _read_json(folder / _CALIBRATION, Calibration)
    version = _version(msgspec.structs.replace(manifest, known_as={}), calibration)
    version = manifest.known_as.get(version, version)
    return replace(model, shapes=manifest.networks, calibration=calibration, version=version)


def _migrated(folder: Path, model: Model) -> Model:
    manifest = _read_json(folder / _MANIFEST, migration.Manifest)
    calibration = _read_json(folder / _CALIBRATION, migration.EarlierCalibration)
    forecaster = _read_json(folder / _EARLIER_FORECASTER, migration.Forecaster, is_optional=True)
    # The graphs hold no weights and no sizes, so the shipped ones serve, and torch is not needed.
    graphs = {path.stem: path.read_bytes() for path in sorted((SHIPPED / _GRAPHS).glob("*.onnx"))}
    version = _version(*filter(None, (manifest, calibration, forecaster)))
    model = replace(model, graphs=graphs, version=version)
    return migration.migrate(model, manifest, calibration, forecaster)


def _version(*identity: msgspec.Struct) -> str:
    return _sha256(msgspec.json.encode(identity, order="sorted"))[:VERSION_LENGTH]


def _is_graph(name: str) -> bool:
    return Path(name).parent == Path(_GRAPHS)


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
