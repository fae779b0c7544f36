"""The tensors that each call takes and gives, and how several requests become one batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import onnx

from rejoinder_inference.arrays import Rows
from rejoinder_inference.folder.model import Model

ENCODE, ENCODE_VECTORS = "encoder.forward", "encoder.vectors"


@dataclass(frozen=True, slots=True)
class TensorSpec:
    name: str  # which starts with its call's method
    dtype: np.dtype[np.generic]
    rank: int
    axis: str  # tensors that share it have equally many rows


@dataclass(frozen=True, slots=True)
class Signature:
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]

    def run_together(
        self, run: Callable[..., Sequence[Rows]], requests: Sequence[Sequence[Rows]]
    ) -> list[Sequence[Rows]]:
        """Lays the requests' rows end to end, runs them once, and gives each its own outputs."""
        if len(requests) == 1:
            return [run(*requests[0])]
        columns = list(zip(*requests, strict=True))
        firsts = {
            spec.axis: np.cumsum([0, *map(len, column[:-1])])
            for spec, column in zip(self.inputs, columns, strict=True)
        }
        # An int64 input holds row numbers of the first input.
        shifts = firsts[self.inputs[0].axis]
        joined = (
            np.concatenate([*map(np.add, column, shifts)] if spec.dtype == np.int64 else column)
            for spec, column in zip(self.inputs, columns, strict=True)
        )
        outputs = zip(self.outputs, run(*joined), strict=True)
        return list(zip(*(np.split(rows, firsts[s.axis][1:]) for s, rows in outputs), strict=True))


def signatures(model: Model) -> dict[str, Signature]:
    """Reads every call's signature from its graph. The encoder's are the same for any model."""
    integers, floats = np.dtype(np.int32), np.dtype(np.float32)
    inputs = (
        TensorSpec("ids", integers, 1, "tokens"),
        TensorSpec("lengths", integers, 1, "windows"),
        TensorSpec("surface", floats, 2, "windows"),
    )
    pooled = TensorSpec("vectors", floats, 2, "windows"), TensorSpec("means", floats, 2, "windows")
    found: dict[str, tuple[Sequence[TensorSpec], Sequence[TensorSpec]]] = {
        ENCODE: (inputs, (*pooled, TensorSpec("states", floats, 2, "tokens"))),
        ENCODE_VECTORS: (inputs, pooled),
    }
    for call, content in model.graphs.items():
        if not call.startswith("encoder."):
            graph = onnx.load_from_string(content).graph
            given = [value for value in graph.input if value.name not in model.weights]
            found[call] = tuple(map(_spec, given)), tuple(map(_spec, graph.output))
    return {
        call: Signature(*(_named_after(call, specs) for specs in sides))
        for call, sides in found.items()
    }


def network_of(call: str) -> str:
    return call.partition(".")[0]


def _spec(value: onnx.ValueInfoProto) -> TensorSpec:
    kind = value.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
    return TensorSpec(value.name, dtype, len(kind.shape.dim), kind.shape.dim[0].dim_param)


def _named_after(call: str, specs: Sequence[TensorSpec]) -> tuple[TensorSpec, ...]:
    return tuple(replace(spec, name=f"{call.partition('.')[2]}.{spec.name}") for spec in specs)
