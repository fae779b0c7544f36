"""Writes Triton's model repository: a model for each network, and `tagger` around them."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from google.protobuf import json_format, text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig
from tritonclient.utils import np_to_triton_dtype

from rejoinder_inference.annotator import Annotator
from rejoinder_inference.architecture import is_plain_bert
from rejoinder_inference.arrays import Rows
from rejoinder_inference.folder.files import save_model
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import CPU, TORCH_CPU, open_runtime
from rejoinder_inference.runtimes.recording import RecordingRuntime
from rejoinder_inference.runtimes.signatures import Signature, network_of, signatures
from rejoinder_inference.triton import wire

# Where the networks run. Triton refuses to start if it is told GPU and finds none.
Kind = Literal["AUTO", "CPU", "GPU"]


def write_repository(
    folder: Path, model: Model, kind: Kind = "CPU", taggers: int = 3, max_batch_size: int = 256
) -> None:
    """Writes or replaces only this model's own files."""
    # Tagging here finds a faulty model early, and gives each network its share of a sentence.
    is_for_torch = kind == "GPU" and not is_plain_bert(model.backbone_config)
    recorder = RecordingRuntime(open_runtime(model, TORCH_CPU if is_for_torch else CPU))
    Annotator(model, recorder).tag(wire.PROBE)
    samples = dict(recorder.calls)

    # An earlier model's further networks would have no weights, and keep Triton from starting.
    for script in folder.glob("*/1/model.py"):
        if script.read_text() == _script("network_backend"):
            shutil.rmtree(script.parents[1])
    save_model(folder / wire.WEIGHTS, model)
    _write_model(
        folder / wire.TAGGER,
        "tagger_backend",
        input=[_tensor(wire.INPUT, np.uint8, 1)],
        output=[_tensor(wire.OUTPUT, np.uint8, 1)],
        instance_group=[{"kind": "KIND_CPU", "count": taggers}],
    )
    calls = signatures(model)
    for network in model.shapes:
        own = {call: signature for call, signature in calls.items() if network_of(call) == network}
        _write_model(
            folder / network,
            "network_backend",
            # A request is one row of any size, and has the inputs of one call.
            max_batch_size=max_batch_size,
            dynamic_batching={},
            input=[
                _tensor(s.name, s.dtype, s.rank) | {"optional": True, "allow_ragged_batch": True}
                for signature in own.values()
                for s in signature.inputs
            ],
            output=[
                _tensor(s.name, s.dtype, s.rank) for each in own.values() for s in each.outputs
            ],
            instance_group=[{"kind": f"KIND_{kind}"}],
            model_warmup=_write_warm_up(folder / network / "warmup", own, samples),
        )


def _write_model(folder: Path, backend: str, **fields: Any) -> None:
    (folder / "1").mkdir(parents=True, exist_ok=True)
    (folder / "1" / "model.py").write_text(_script(backend))
    config = json_format.ParseDict(
        {"name": folder.name, "backend": "python"} | fields, ModelConfig()
    )
    (folder / "config.pbtxt").write_text(text_format.MessageToString(config))


def _script(backend: str) -> str:
    return f"from rejoinder_inference.triton.{backend} import TritonPythonModel  # noqa: F401\n"


def _write_warm_up(
    folder: Path, calls: Mapping[str, Signature], samples: Mapping[str, Sequence[Rows]]
) -> list[dict[str, Any]]:
    """Triton calls a model ready only once it has answered these on its own device."""
    folder.mkdir(parents=True, exist_ok=True)
    requests = []
    for call in sorted(calls.keys() & samples.keys()):
        inputs = {}
        for spec, rows in zip(calls[call].inputs, samples[call], strict=True):
            (folder / spec.name).write_bytes(rows.tobytes())
            kind = _data_type(spec.dtype)
            inputs[spec.name] = {
                "data_type": kind,
                "dims": [*rows.shape],
                "input_data_file": spec.name,
            }
        requests.append({"name": call, "batch_size": 1, "inputs": inputs})
    return requests


def _tensor(name: str, dtype: object, rank: int) -> dict[str, Any]:
    return {"name": name, "data_type": _data_type(dtype), "dims": [-1] * rank}


def _data_type(dtype: object) -> str:
    return f"TYPE_{np_to_triton_dtype(dtype)}"
