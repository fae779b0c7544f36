from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace
from typer import Option, Typer

from rejoinder_cli.options import Device, Json, Labels, Posts
from rejoinder_cli.terminal import notices, progress_bar

app = Typer(help="Train a model.", no_args_is_help=True, rich_markup_mode=None)


class Preset(StrEnum):
    SHIPPED = "shipped"
    PAPER = "paper"


class Loss(StrEnum):
    ASYMMETRIC = "asymmetric"
    CROSS_ENTROPY = "cross_entropy"


@app.command()
def tagger(
    labels: Labels,
    out: Annotated[Path, Option(help="The folder for the model and its checkpoint.")],
    posts: Posts = None,
    preset: Annotated[
        Preset, Option(help="The recipe that other options change.")
    ] = Preset.SHIPPED,
    folds: Annotated[
        int | None, Option(min=2, help="Cross-validate in this many folds, split by thread.")
    ] = None,
    backbone: Annotated[str | None, Option(help="A Hugging Face encoder, or its folder.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the training split.")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="Comments in a step.")] = None,
    context_size: Annotated[
        int | None, Option(min=0, help="Ancestors read with a reply: k.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=16, max=512, help="Tokens read of a text.")
    ] = None,
    loss: Annotated[Loss | None, Option(help="The loss on the tags.")] = None,
    label_embeddings: Annotated[bool | None, Option(help="Use the ancestors' tags.")] = None,
    speaker_turns: Annotated[bool | None, Option(help="Use who spoke when.")] = None,
    next_message_weight: Annotated[
        float | None, Option(min=0, max=1, help="The next-message loss's share, such as 0.03.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Seeds the weights and the batches.")] = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Train and calibrate N-CoDiP. Run it again to resume."""
    from rejoinder_cli.labelled import labelled_threads, print_report
    from rejoinder_training.corpus import split_off_dev
    from rejoinder_training.predictions import predict
    from rejoinder_training.recipes import PRESETS
    from rejoinder_training.runs import choose_device, cross_validate, train_tagger

    recipe = PRESETS[preset]
    architecture = _with(
        recipe.architecture,
        context_size=context_size,
        max_tokens=max_tokens,
        label_embeddings=label_embeddings,
        speaker_turns=speaker_turns,
    )
    recipe = _with(
        replace(recipe, backbone=backbone, revision=None) if backbone else recipe,
        architecture=architecture,
        epochs=epochs,
        batch_size=batch_size,
        loss=loss,
        next_message_weight=next_message_weight,
        seed=seed,
    )
    threads = labelled_threads(labels, posts)
    device = choose_device(device)

    with progress_bar() as show:

        def on_step(done: int, steps: int, last_loss: float) -> None:
            step = f"Step {done:,} of {steps:,}, loss {last_loss:.2f}"
            show(step if done < steps else "Calibrating", done / steps)

        if folds:
            predictions = cross_validate(threads, recipe, folds, out, device, on_step)
            version, method = None, f"{folds} folds by thread."
        else:
            trained = train_tagger(threads, recipe, out, device, on_step)
            predictions = predict(trained, split_off_dev(threads)[1], trained.calibration)
            version = trained.version
            method = "Dev threads, which also set its thresholds; `evaluate tagger` cross-fits."
    print_report(predictions, version, method, as_json)
    notices.print(f"Saved in {out}.")


def _with(settings: Any, **options: object) -> Any:
    return replace(
        settings, **{name: value for name, value in options.items() if value is not None}
    )
