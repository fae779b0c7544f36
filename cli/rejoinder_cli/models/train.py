from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from typer import Option, Typer

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import (
    Chains,
    Device,
    Everyday,
    Json,
    Labels,
    Model,
    ParserModel,
    Posts,
    PostStore,
    Treebanks,
)
from rejoinder_cli.terminal import notices, progress_bar

if TYPE_CHECKING:
    from rejoinder_training.recipes import Recipe
    from rejoinder_training.runs import Run

app = Typer(help="Train a model.", no_args_is_help=True, rich_markup_mode=None)

Out = Annotated[Path, Option(help="The folder for the model and its checkpoint.")]
Backbone = Annotated[str | None, Option(help="A Hugging Face encoder, or its folder.")]
Epochs = Annotated[int | None, Option(min=1, help="Passes over the training split.")]
BatchSize = Annotated[int | None, Option(min=1, help="Comments in a step.")]
Seed = Annotated[int | None, Option(min=0, help="Seeds the weights and the batches.")]
NonCommercial = Annotated[bool, Option(help="Also learn from GUM's non-commercial genres.")]
Titles = Annotated[
    list[Path] | None,
    Option(help="A table of further titles, with columns title and makes_claim. Can be repeated."),
]

_Settings = TypeVar("_Settings", bound=Struct)


class Preset(StrEnum):
    SHIPPED = "shipped"
    PAPER = "paper"


class Loss(StrEnum):
    ASYMMETRIC = "asymmetric"
    CROSS_ENTROPY = "cross_entropy"


@app.command()
def tagger(
    labels: Labels,
    out: Out,
    posts: Posts = None,
    db: PostStore = None,
    preset: Annotated[
        Preset, Option(help="The recipe that other options change.")
    ] = Preset.SHIPPED,
    folds: Annotated[
        int | None, Option(min=2, help="Cross-validate in this many folds, split by thread.")
    ] = None,
    backbone: Backbone = None,
    epochs: Epochs = None,
    batch_size: BatchSize = None,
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
    seed: Seed = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Train and calibrate N-CoDiP alone. Run it again to resume."""
    from rejoinder_cli.models.labelled import labelled_threads
    from rejoinder_cli.models.reports import print_tagger
    from rejoinder_inference.local_tagger import LocalTagger
    from rejoinder_training.corpus import split_off_dev
    from rejoinder_training.recipes import PRESETS
    from rejoinder_training.tagger.predictions import predict

    architecture = _with(
        PRESETS[preset].architecture,
        context_size=context_size,
        max_tokens=max_tokens,
        label_embeddings=label_embeddings,
        speaker_turns=speaker_turns,
    )
    recipe = _recipe(
        preset,
        backbone,
        architecture=architecture,
        epochs=epochs,
        batch_size=batch_size,
        loss=loss,
        next_message_weight=next_message_weight,
        seed=seed,
    )
    threads = labelled_threads(labels, posts, db)
    with _run(recipe, out, device) as run:
        if folds:
            predictions = run.cross_validate_tagger(threads, folds)
            version, method = None, f"{folds} folds by thread."
        else:
            trained = LocalTagger(run.train_tagger(threads))
            predictions = predict(trained, split_off_dev(threads)[1], trained.calibration)
            version = trained.version
            method = "Dev threads, which also set its thresholds; `evaluate tagger` cross-fits."
    print_tagger(predictions, version, method, as_json)


@app.command()
def parser(
    treebanks: Treebanks,
    out: Out,
    non_commercial: NonCommercial = False,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Train the RST segmenter and parser on an encoder of their own. Run it again to resume."""
    from rejoinder_cli.models.reports import print_parser
    from rejoinder_training.parser.evaluation import report
    from rejoinder_training.parser.treebanks import read_treebank, trainable

    documents = read_treebank(treebanks)
    with _run(
        _recipe(Preset.SHIPPED, backbone, treebank_epochs=epochs, seed=seed), out, device
    ) as run:
        trained = run.train_parser(trainable(documents, non_commercial))
    if any(document.split == "dev" for document in documents):
        print_parser(report(trained, documents, "dev"), trained.version, "dev", as_json)


@app.command()
def stance(
    labels: Labels,
    out: Out,
    posts: Posts = None,
    db: PostStore = None,
    parser_model: ParserModel = None,
    titles: Titles = None,
    folds: Annotated[
        int | None, Option(min=2, help="Cross-validate in this many folds, with the ablations.")
    ] = None,
    single_pass: Annotated[
        bool, Option(help="Pool nodes from one encoding. Off, each is encoded, as in the paper.")
    ] = True,
    unseen_share: Annotated[
        float | None,
        Option(
            min=0, max=0.9, help="Threads kept back for the thread layer. The paper has none: 0."
        ),
    ] = None,
    backbone: Backbone = None,
    epochs: Epochs = None,
    batch_size: BatchSize = None,
    seed: Seed = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Train the base classifier and RST-LSTM on an encoder of their own. Run it again to resume."""
    from rejoinder_cli.models.labelled import labelled_threads
    from rejoinder_cli.models.reports import print_stance
    from rejoinder_inference.rst_lstm import RstLstmShape
    from rejoinder_training.corpus import split_off_dev
    from rejoinder_training.devices import load_on
    from rejoinder_training.stance.experiments import score
    from rejoinder_training.stance.fitting import read_titles

    recipe = _recipe(
        Preset.SHIPPED,
        backbone,
        epochs=epochs,
        batch_size=batch_size,
        unseen_share=unseen_share,
        seed=seed,
    )
    threads, further_titles = labelled_threads(labels, posts, db), read_titles(titles or [])
    with _run(recipe, out, device) as run:
        parsing = load_on(parser_model, run.device)
        if folds:
            answers, version = run.cross_validate_stance(threads, parsing, folds), None
        else:
            training, dev = split_off_dev(threads)
            shape = RstLstmShape(single_pass=single_pass)
            trained = run.train_stance(training, parsing, further_titles, shape)
            answers, version = score(trained, dev, parsing), trained.version
    print_stance(answers, version, as_json)


@app.command()
def forecaster(
    chains: Chains,
    out: Annotated[Path, Option(help="The folder for a copy of the model, with the forecaster.")],
    posts: Posts = None,
    everyday: Everyday = None,
    alerts_a_day: Annotated[float, Option(min=0, help="The budget that sets the threshold.")] = 10,
    comments_a_day: Annotated[
        int, Option(min=1, help="The traffic that the budget is for.")
    ] = 2000,
    model: Model = None,
    device: Device = None,
) -> None:
    """Fit the forecaster of personal attacks to a model's tags."""
    from rejoinder_cli.models.labelled import load_model, posts_in
    from rejoinder_inference.bundle import copy_model, save_forecaster
    from rejoinder_inference.local_tagger import LocalTagger
    from rejoinder_training.forecaster.chains import read_chains, tag_branches, tag_chains
    from rejoinder_training.forecaster.fitting import fit_forecaster

    training = [chain for chain in read_chains(chains, posts_in(posts)) if not chain.is_dev]
    ordinary, bundle = posts_in(everyday).values(), load_model(model, device)
    if not (training and ordinary):
        raise RejoinderError("It needs chains outside the dev split, and --everyday. Give both.")
    notices.print(f"Tagging {len(training):,} chains and {len(ordinary):,} everyday posts.")
    tagger, budget = LocalTagger(bundle), 1000 * alerts_a_day / comments_a_day
    fitted = fit_forecaster(
        training, tag_chains(tagger, training), tag_branches(tagger, ordinary), budget
    )
    copy_model(bundle.folder, out)
    save_forecaster(out, fitted)
    notices.print(f"Saved in {out}, with alerts from a risk of {fitted.threshold}.")


@app.command("all")
def all_models(
    labels: Labels,
    treebank: Annotated[list[Path], Option(help="As `train parser` takes. Can be repeated.")],
    out: Out,
    posts: Posts = None,
    db: PostStore = None,
    titles: Titles = None,
    non_commercial: NonCommercial = False,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = None,
    device: Device = None,
) -> None:
    """Train tagger, parser and stance model on one encoder, as shipped. Run it again to resume."""
    from rejoinder_cli.models.labelled import labelled_threads
    from rejoinder_training.parser.treebanks import read_treebank, trainable
    from rejoinder_training.stance.fitting import read_titles

    threads, further_titles = labelled_threads(labels, posts, db), read_titles(titles or [])
    documents = trainable(read_treebank(treebank), non_commercial)
    with _run(_recipe(Preset.SHIPPED, backbone, epochs=epochs, seed=seed), out, device) as run:
        trained = run.train_all(threads, documents, further_titles)
    notices.print(f"Model {trained.version}. `rejoinder evaluate` scores each of its parts.")


@contextmanager
def _run(recipe: "Recipe", out: Path, device: str | None) -> Iterator["Run"]:
    from rejoinder_training.devices import choose_device
    from rejoinder_training.runs import Run

    with progress_bar() as show:

        def on_step(done: int, steps: int, last_loss: float) -> None:
            step = f"Step {done:,} of {steps:,}, loss {last_loss:.2f}"
            show(step if done < steps else "Fitting what stands on the encoder", done / steps)

        yield Run(recipe, out, choose_device(device), on_step)
    notices.print(f"Saved in {out}.")


def _recipe(preset: Preset, backbone: str | None, **options: object) -> "Recipe":
    from rejoinder_training.recipes import PRESETS

    recipe = PRESETS[preset]
    return _with(
        replace(recipe, backbone=backbone, revision=None) if backbone else recipe, **options
    )


def _with(settings: _Settings, **options: object) -> _Settings:
    given = {name: value for name, value in options.items() if value is not None}
    return replace(settings, **given)
