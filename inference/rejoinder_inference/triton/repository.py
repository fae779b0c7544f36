"""Writes Triton's model repository."""

from pathlib import Path

from rejoinder_inference.bundle import copy_model, load_bundle
from rejoinder_inference.triton import wire

_QUEUE_MICROSECONDS = 5000


def write_repository(folder: Path, model: Path | None, max_batch_size: int) -> str:
    """Gives the model's version. Only this model's own files are written or replaced."""
    bundle = load_bundle(model)  # a damaged model is better told here than by the server
    weights = folder / wire.MODEL / "1" / "weights"
    copy_model(bundle.folder, weights)
    (weights.parent / "model.py").write_text(
        "from rejoinder_inference.triton.backend import TritonPythonModel  # noqa: F401\n"
    )
    (folder / wire.MODEL / "config.pbtxt").write_text(_configuration(max_batch_size))
    return bundle.version


def _configuration(max_batch_size: int) -> str:
    """With no instance group, Triton puts an instance on each GPU, or else one on the CPU."""
    lines = [
        f'name: "{wire.MODEL}"',
        'backend: "python"',
        f"max_batch_size: {max_batch_size}",
        f"dynamic_batching {{ max_queue_delay_microseconds: {_QUEUE_MICROSECONDS} }}",
        # Ragged, or only requests with rows of one width could share a batch.
        f'input {{ name: "{wire.INPUT}" data_type: TYPE_UINT8 dims: -1 allow_ragged_batch: true }}',
        *(
            f'output {{ name: "{name}" data_type: TYPE_{kind} dims: {width} }}'
            for name, (kind, width) in wire.OUTPUTS.items()
        ),
    ]
    return "\n".join(lines) + "\n"
