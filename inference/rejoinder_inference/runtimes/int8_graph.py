"""A BERT or RoBERTa encoder as an ONNX graph whose matrix products are in int8.

It is built from the weights when they are loaded, so a model folder holds them only once.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

IDS = "ids"  # [windows, tokens]
MASK = "mask"  # [windows, tokens]: false for padding

_OPSETS = {"": 23, "com.microsoft": 1}
_CONTRIBUTED = ("MatMulIntegerToFloat", "BiasGelu")
_ROLES = ("query", "key", "value")
_LEAST_GELU = 0.17  # below zero
_ZERO, _ZERO_AFTER_GELU = 128, 16  # the uint8 that stands for 0


def build(config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> bytes:
    """Builds the graph, whose output is the tokens' states: [windows * tokens, width]."""
    graph = _Graph(config, weights)
    x = graph.embed()
    for layer in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
        attended = graph.attend(x, f"{layer}.attention.self")
        x = graph.add_and_norm(x, attended, f"{layer}.attention.output", _ZERO)
        dense = f"{layer}.intermediate.dense"
        wide = graph.product(x, graph.weight(f"{dense}.weight"), _ZERO)
        wide = graph.op("BiasGelu", wide, graph.weight(f"{dense}.bias"))
        x = graph.add_and_norm(x, wide, f"{layer}.output", _ZERO_AFTER_GELU)
    return graph.serialise(x)


def _steps(weight: NDArray[np.float32]) -> NDArray[np.float32]:
    """Gives each output's scale, under which two neighbouring weights together fit in int8.

    Without VNNI, x86 adds each two products in 16 bits, which would otherwise overflow.
    """
    even, odd = weight[:, ::2], weight[:, 1::2]
    largest = np.maximum(np.abs(weight).max(1), np.abs(even + odd).max(1))
    steps: NDArray[np.float32] = largest.clip(min=1e-9) / 127
    return steps


class _Graph:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        size = self.op("Size", IDS)
        self._rows = self.op("Reshape", size, [1])
        length = self.op("Shape", IDS, start=1)
        keys = self.op("Unsqueeze", self.op("Where", MASK, np.float32(0), np.float32(-1e4)), [1, 2])
        self._mask = self.op("Expand", keys, self.op("Concat", [1, 1], length, length, axis=0))

    def weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32)

    def embed(self) -> str:
        config = self._config
        words = self.op("Gather", self._weights["embeddings.word_embeddings.weight"], IDS)
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        positions = self.weight("embeddings.position_embeddings.weight")[first:]
        positions += self.weight("embeddings.token_type_embeddings.weight")[0]
        used = self.op("Slice", positions, [0], self.op("Shape", IDS, start=1))
        summed = self.op("Add", self.op("Cast", words, to=TensorProto.FLOAT), used)
        return self._norm(self.op("Reshape", summed, [-1, config["hidden_size"]]), "embeddings")

    def attend(self, x: str, name: str) -> str:
        weight, bias = (
            np.concatenate([self.weight(f"{name}.{role}.{kind}") for role in _ROLES])
            for kind in ("weight", "bias")
        )
        projected = self.op("Add", self.product(x, weight, _ZERO), bias)
        shape = self.op("Concat", self.op("Shape", IDS), [len(bias)], axis=0)
        roles = self._node(
            "Split", [self.op("Reshape", projected, shape)], 3, axis=2, num_outputs=3
        )
        heads = self._config["num_attention_heads"]
        attended = self.op("Attention", *roles, self._mask, q_num_heads=heads, kv_num_heads=heads)
        return self.op("Reshape", attended, [-1, self._config["hidden_size"]])

    def add_and_norm(self, residual: str, x: str, name: str, zero: int) -> str:
        product = self.product(x, self.weight(f"{name}.dense.weight"), zero)
        biased = self.op("Add", product, self.weight(f"{name}.dense.bias"))
        return self._norm(self.op("Add", biased, residual), name)

    def product(self, x: str, weight: NDArray[np.float32], zero: int) -> str:
        """With a scale for each token and one for each output.

        One scale for all tokens, which is the usual way, would let a few outliers cost the rest
        their precision, and would make a comment's result depend on its batch.
        """
        is_signed = zero == _ZERO
        peaks = self.op("ReduceMax", self.op("Abs", x) if is_signed else x, [1])
        least = np.float32(1e-9 if is_signed else _LEAST_GELU / zero)
        scales = self.op("Max", self.op("Mul", peaks, np.float32(1 / (255 - zero))), least)
        zeros = self.op("Expand", np.uint8(zero), self._rows)
        quantised = self.op("QuantizeLinear", x, self.op("Reshape", scales, [-1]), zeros, axis=0)

        steps = _steps(weight)
        columns = np.rint(weight / steps[:, None]).astype(np.int8).T
        product = self.op(
            "MatMulIntegerToFloat", quantised, columns, np.float32(1), steps, np.uint8(zero)
        )
        return self.op("Mul", product, scales)

    def op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        """An input is another node's name, or a constant."""
        return self._node(kind, list(inputs), 1, **attributes)[0]

    def serialise(self, output: str) -> bytes:
        ids = helper.make_tensor_value_info(IDS, TensorProto.INT64, ["windows", "tokens"])
        mask = helper.make_tensor_value_info(MASK, TensorProto.BOOL, ["windows", "tokens"])
        states = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", [ids, mask], [states], self._constants)
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        return bytes(model.SerializeToString())

    def _norm(self, x: str, name: str) -> str:
        scale, bias = (self.weight(f"{name}.LayerNorm.{kind}") for kind in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _node(self, kind: str, inputs: list[object], outputs: int, **attributes: Any) -> list[str]:
        names = [f"{kind}_{len(self._nodes)}_{n}" for n in range(outputs)]
        given = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain = "com.microsoft" if kind in _CONTRIBUTED else ""
        self._nodes.append(helper.make_node(kind, given, names, domain=domain, **attributes))
        return names

    def _constant(self, value: object) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
