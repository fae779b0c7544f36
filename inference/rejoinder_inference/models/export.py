"""Exports a network's calls to ONNX.

A graph takes its weights as inputs and fixes none of their sizes. So a folder holds each weight
once, and one graph serves networks of any width.
"""

import inspect
import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from rejoinder_inference.models.network import Network

_OPSET = 21
_exported: dict[tuple[type[Network], str], bytes] = {}  # an export takes a second or more


class _Method(nn.Module):
    def __init__(self, network: Network, method: str) -> None:
        super().__init__()
        self.add_module(network.name, network)  # so that its weights are named as in a folder
        self._name, self._method = network.name, method

    def forward(self, inputs: tuple[Tensor, ...]) -> Any:
        return getattr(self.get_submodule(self._name), self._method)(*inputs)


def export(network: Network) -> dict[str, bytes]:
    """Gives a graph for each call, by names such as `ncodip.forward`."""
    kind, methods = type(network), network.calls()
    for method in methods:
        if (kind, method) not in _exported:
            _exported[kind, method] = _export(network.cpu().eval(), method)
    return {f"{network.name}.{method}": _exported[kind, method] for method in methods}


def _export(network: Network, method: str) -> bytes:
    example, outputs = network.calls()[method]
    inputs = list(inspect.signature(getattr(network, method)).parameters)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        results = getattr(network, method)(*example)
        program = torch.onnx.export(
            _Method(network, method).eval(),
            (example,),
            input_names=inputs,
            output_names=outputs,
            dynamic_shapes=[tuple(dict.fromkeys(range(x.ndim - 1), Dim.AUTO) for x in example)],
            opset_version=_OPSET,
            optimize=False,  # it would fold the weights and their sizes into the graph
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    tensors = [*example, *(results if isinstance(results, tuple) else [results])]
    for value, tensor in zip([*graph.input, *graph.output], tensors, strict=True):
        _describe(value, [f"rows_{len(tensor)}", *[None] * (tensor.ndim - 1)])

    used = {name for node in graph.node for name in node.input}
    weights = {f"{network.name}.{name}" for name in network.state_dict()}
    for tensor_proto in list(graph.initializer):
        if tensor_proto.name in weights:
            graph.initializer.remove(tensor_proto)
            if tensor_proto.name in used:
                dims = [None] * len(tensor_proto.dims)
                graph.input.append(
                    onnx.helper.make_tensor_value_info(
                        tensor_proto.name, onnx.TensorProto.FLOAT, dims
                    )
                )
    del graph.value_info[:]
    # The exporter's notes hold the paths of this machine's source files.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
    return bytes(model.SerializeToString())


def _describe(value: onnx.ValueInfoProto, dims: list[str | None]) -> None:
    value.type.CopyFrom(onnx.helper.make_tensor_type_proto(value.type.tensor_type.elem_type, dims))
