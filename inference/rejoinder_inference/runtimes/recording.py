"""A runtime that notes every call that it passes on."""

from collections.abc import Sequence
from typing import NamedTuple

from rejoinder_inference.arrays import Rows
from rejoinder_inference.runtimes import Pending, Runtime
from rejoinder_inference.runtimes.signatures import ENCODE, ENCODE_VECTORS


class Recorded(NamedTuple):
    call: str
    inputs: Sequence[Rows]


class RecordingRuntime:
    def __init__(self, runtime: Runtime) -> None:
        self.calls: list[Recorded] = []
        self._runtime = runtime

    def encode(self, inputs: Sequence[Rows], with_states: bool) -> Pending:
        self.calls.append(Recorded(ENCODE if with_states else ENCODE_VECTORS, inputs))
        return self._runtime.encode(inputs, with_states)

    def run(self, call: str, *inputs: Rows) -> Sequence[Rows]:
        self.calls.append(Recorded(call, inputs))
        return self._runtime.run(call, *inputs)
