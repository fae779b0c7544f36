from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder_cli.options import Model


def triton_repo(
    folder: Annotated[Path, Argument(help="Where to write it.")],
    model: Model = None,
    max_batch_size: Annotated[
        int, Option(min=2, help="The most posts in a request, and in a dynamic batch.")
    ] = 256,
) -> None:
    """Write the model repository that Triton serves."""
    from rejoinder.settings import load_settings
    from rejoinder_inference.triton.repository import write_repository

    version = write_repository(folder, load_settings(model=model).model, max_batch_size)
    print(
        f"Model {version} is in {folder}. Serve it with: tritonserver --model-repository {folder}"
    )
