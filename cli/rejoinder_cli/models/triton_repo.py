from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder_cli.options import Model


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


def triton_repo(
    folder: Annotated[Path, Argument(help="Where to write it.")],
    model: Model = None,
    device: Annotated[
        Device | None,
        Option(
            help="Where the networks run. With cuda, Triton does not start without a GPU. "
            "Default: on Triton's GPUs if it has any and torch is installed."
        ),
    ] = None,
    taggers: Annotated[
        int, Option(min=1, max=256, help="Processes for the text work. Each takes one request.")
    ] = 3,
    max_batch_size: Annotated[
        int, Option(min=2, help="The most requests that a network takes in one dynamic batch.")
    ] = 256,
) -> None:
    """Write the model repository that Triton serves."""
    from rejoinder.settings import load_settings
    from rejoinder_inference.folder.files import load_model
    from rejoinder_inference.triton.repository import Kind, write_repository

    if device is Device.CUDA:
        import torch  # noqa: F401  # a missing extra is better told here than by the server

    unasked: Kind = "AUTO" if find_spec("torch") else "CPU"
    kinds: dict[Device | None, Kind] = {Device.CPU: "CPU", Device.CUDA: "GPU", None: unasked}
    served = load_model(load_settings(model=model).model)
    write_repository(folder, served, kinds[device], taggers, max_batch_size)
    print(
        f"Model {served.version} is in {folder}. "
        f"Serve it with: tritonserver --model-repository {folder}"
    )
