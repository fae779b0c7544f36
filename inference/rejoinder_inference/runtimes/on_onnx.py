"""The networks on ONNX Runtime: the encoder in int8, with a thread for each core."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property

import numpy as np
import onnx
import onnxruntime
from joblib import cpu_count  # which, unlike os's, heeds a container's limit
from threadpoolctl import threadpool_limits

from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import is_plain_bert
from rejoinder_inference.arrays import Indices, Rows
from rejoinder_inference.folder.model import BACKBONE_PREFIX, Model
from rejoinder_inference.runtimes import TORCH_CPU, Pending, int8_graph

_TOKENS_A_PASS = 512  # more would spill out of a core's cache
_PADDED_TO = 4  # lets windows of nearly one length share a pass, since a short pass is slow


class OnnxRuntime:
    """Builds each session when it is first used."""

    def __init__(self, model: Model) -> None:
        if not is_plain_bert(model.backbone_config):
            raise RejoinderError(
                f"This model's encoder is a {model.backbone_config['model_type']}, which has no "
                f"int8 path. Run it in torch, with --device cuda or --device {TORCH_CPU}."
            )
        self._model = model
        self._pooling = f"encoder.{model.architecture.pooling}"
        self._sessions: dict[str, tuple[onnxruntime.InferenceSession, list[str]]] = {}

    def encode(self, inputs: Sequence[Rows], with_states: bool) -> Pending:
        ids, lengths, surface = inputs
        width, firsts = self._model.backbone_config["hidden_size"], lengths.cumsum() - lengths
        sizes = [len(lengths), len(lengths), *[len(ids)] * with_states]
        outputs = [np.empty((rows, width), np.float32) for rows in sizes]
        backbone = self._backbone
        self._session(self._pooling)

        def run_pass(windows: Indices, padded: int) -> None:
            own, places = lengths[windows], np.arange(padded)
            mask = places < own[:, None]
            tokens = firsts[windows, None] + places * mask
            feed = {int8_graph.IDS: ids[tokens].astype(np.int64), int8_graph.MASK: mask}
            states = backbone.run(None, feed)[0].reshape(-1, padded, width)
            for length in set(own.tolist()):
                alike = windows[own == length]
                pooled = self.run(self._pooling, states[own == length, :length], surface[alike])
                outputs[0][alike], outputs[1][alike] = pooled
            if with_states:
                outputs[2][tokens[mask]] = states[mask]

        # A window's padding depends on its own length alone, so its batch cannot change its result.
        rounded, passes = lengths + -lengths % _PADDED_TO, []
        for padded in np.unique(rounded).tolist()[::-1]:
            alike = np.flatnonzero(rounded == padded)
            for windows in np.array_split(alike, math.ceil(len(alike) * padded / _TOKENS_A_PASS)):
                passes.append(_threads(with_states).submit(run_pass, windows, padded))

        def wait() -> Sequence[Rows]:
            for each in passes:
                each.result()
            return outputs

        return wait

    def run(self, call: str, *inputs: Rows) -> Sequence[Rows]:
        session, names = self._session(call)
        outputs: list[Rows] = session.run(None, dict(zip(names, inputs, strict=True)))
        return outputs

    @cached_property
    def _backbone(self) -> onnxruntime.InferenceSession:
        weights = self._model.weights_under(BACKBONE_PREFIX)
        graph = int8_graph.build(self._model.backbone_config, weights)
        return _start_session(graph, has_arena=True)

    def _session(self, call: str) -> tuple[onnxruntime.InferenceSession, list[str]]:
        if call not in self._sessions:
            proto, weights = onnx.load_from_string(self._model.graphs[call]), self._model.weights
            # As constants, the weights are laid out once for the matrix products.
            for value in [value for value in proto.graph.input if value.name in weights]:
                weight = weights[value.name].astype(np.float32)
                proto.graph.initializer.append(onnx.numpy_helper.from_array(weight, value.name))
                proto.graph.input.remove(value)
            names = [value.name for value in proto.graph.input]
            # An arena never shrinks, and a head reads the longest of texts in one call.
            self._sessions[call] = _start_session(proto.SerializeToString(), has_arena=False), names
        return self._sessions[call]


def _start_session(graph: bytes, has_arena: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Whole passes side by side use the cores better than one pass split among them.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    options.enable_cpu_mem_arena = has_arena
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is far slower
    )


@cache
def _threads(with_states: bool) -> ThreadPoolExecutor:
    """Gives one of two pools, so that a batch's context does not queue behind the next batch."""
    threadpool_limits(1, "blas")  # NumPy's idle threads would spin on the encoder's cores
    # One more than the cores, since a thread waits for Python's lock between passes.
    return ThreadPoolExecutor(cpu_count() + 1, "encoder")
