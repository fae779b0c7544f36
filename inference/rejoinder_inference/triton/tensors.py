"""Tensors and errors as Triton's Python backend takes them.

Arrays cross by DLPack, since a server that was built for NumPy 1 misreads NumPy 2's.
"""

import ctypes
import traceback
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as pb

from rejoinder.errors import OutageError
from rejoinder_inference.arrays import Rows
from rejoinder_inference.folder.files import load_model
from rejoinder_inference.folder.model import Model
from rejoinder_inference.triton.wire import WEIGHTS

_TAKEN = b"used_dltensor"  # the name by which DLPack marks a capsule that has been taken over


def to_triton(name: str, rows: Rows) -> Any:
    capsule = np.ascontiguousarray(rows).__dlpack__()
    tensor = pb.Tensor.from_dlpack(name, capsule)
    # Triton misspells that mark, and NumPy would log a traceback for every tensor.
    ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), _TAKEN)
    return tensor


def from_triton(tensor: Any) -> Rows:
    return np.from_dlpack(tensor)


def failure(error: Exception) -> Any:
    """Makes the response by which a client tells an outage from input that a model cannot take."""
    if isinstance(error, OutageError):
        return pb.InferenceResponse(error=pb.TritonError(str(error), pb.TritonError.UNAVAILABLE))
    pb.Logger.log_error("".join(traceback.format_exception(error)))
    cause = f"{type(error).__name__}: {error}"
    return pb.InferenceResponse(error=pb.TritonError(cause, pb.TritonError.INVALID_ARG))


def served_model(arguments: dict[str, str]) -> Model:
    """Loads the one model folder that all of a repository's models read."""
    return load_model(Path(arguments["model_repository"]).parent / WEIGHTS)
