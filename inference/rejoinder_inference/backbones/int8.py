"""The backbone on ONNX Runtime, with a thread for each core."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
from joblib import cpu_count  # which, unlike os's, heeds a container's limit
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from rejoinder_inference.backbones import int8_graph
from rejoinder_inference.layers import Array

_TOKENS_A_PASS = 256  # more would spill out of a core's cache


class Int8Backbone:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        options = onnxruntime.SessionOptions()
        # Whole passes side by side use the cores better than one pass split among them.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        # Without VNNI, x86's int8 products overflow. This makes those CPUs take another route.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            int8_graph.build(config, weights),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is far slower
        )
        # One more than the cores, since a thread waits for Python's lock between passes.
        self._threads = ThreadPoolExecutor(cpu_count() + 1, "encoder")
        threadpool_limits(1, "blas")  # NumPy's idle threads would spin on the encoder's cores

    def start(self, windows: Sequence[list[int]]) -> list[Callable[[], Array]]:
        by_length: dict[int, list[int]] = defaultdict(list)
        for place, window in enumerate(windows):
            by_length[len(window)].append(place)
        states: dict[int, Callable[[], Array]] = {}
        for length, places in by_length.items():
            rows = max(_TOKENS_A_PASS // length, 1)
            for first in range(0, len(places), rows):
                some = places[first : first + rows]
                ids = {int8_graph.INPUT: np.array([windows[place] for place in some], np.int64)}
                run = self._threads.submit(self._session.run, None, ids)
                states |= {p: partial(_rows, run, n * length, length) for n, p in enumerate(some)}
        return [states[place] for place in range(len(windows))]


def _rows(run: Future[list[Array]], first: int, count: int) -> Array:
    return run.result()[0][first : first + count]
