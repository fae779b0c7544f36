import math
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from typer import Option, Typer

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import (
    Chains,
    Everyday,
    Json,
    Labels,
    Model,
    ParserModel,
    Posts,
    PostStore,
    TrainingDevice,
    Treebanks,
)
from rejoinder_cli.terminal import notices, progress_bar

if TYPE_CHECKING:
    from rejoinder_training.recipes import Recipe
    from rejoinder_training.runs import Run

app = Typer(help="Train a model.", no_args_is_help=True, rich_markup_mode=None)

Out = Annotated[Path, Option(help="The folder for the model and its checkpoint.")]
Backbone = Annotated[str | None, Option(help="A Hugging Face encoder, or its folder.")]
Epochs = Annotated[float | None, Option(min=0.01, help="Passes over the training split.")]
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
    TEACHER = "teacher"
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
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Train N-CoDiP, with relevance and abuse but no parser. Run it again to resume."""
    from rejoinder_cli.models.labelled import labelled_threads, posts_in
    from rejoinder_cli.models.reports import print_tagger
    from rejoinder_training.datasets.corpus import split_off_dev
    from rejoinder_training.evaluation.predictions import LabelledSet
    from rejoinder_training.recipes import PRESETS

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
    threads = labelled_threads(labels, posts_in(posts), db)
    with _run(recipe, out, device) as run:
        if folds:
            predictions = run.cross_validate_tagger(threads, folds)
            version, method = None, f"{folds} folds by thread."
        else:
            trained = run.train_tagger(threads).annotator
            predictions = LabelledSet(trained, split_off_dev(threads)[1]).predict()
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
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Train the RST segmenter and parser on an encoder of their own. Run it again to resume."""
    from rejoinder_cli.models.reports import print_parser
    from rejoinder_training.datasets.training_data import TrainingData
    from rejoinder_training.datasets.treebanks.discovery import read_treebank, training_split
    from rejoinder_training.evaluation.parser import report

    documents = read_treebank(treebanks)
    with _run(
        _recipe(Preset.SHIPPED, backbone, treebank_epochs=epochs and math.ceil(epochs), seed=seed),
        out,
        device,
    ) as run:
        trained = run.train(TrainingData(documents=training_split(documents, non_commercial)))
    if any(document.split == "dev" for document in documents):
        print_parser(report(trained, documents, "dev"), trained.model.version, "dev", as_json)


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
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Train the base classifier and RST-LSTM on an encoder of their own. Run it again to resume."""
    from rejoinder_cli.models.labelled import frozen_model, labelled_threads, posts_in
    from rejoinder_cli.models.reports import print_stance
    from rejoinder_inference.architecture import RstLstmShape
    from rejoinder_inference.folder.files import SHIPPED
    from rejoinder_training.datasets.corpus import split_off_dev
    from rejoinder_training.datasets.titles import read_titles
    from rejoinder_training.datasets.training_data import TrainingData
    from rejoinder_training.evaluation.stance import score
    from rejoinder_training.runs import require_positions

    recipe = _recipe(
        Preset.SHIPPED,
        backbone,
        epochs=epochs,
        batch_size=batch_size,
        rst_lstm=RstLstmShape(single_pass=single_pass),
        unseen_share=unseen_share,
        seed=seed,
    )
    threads, further_titles = (
        labelled_threads(labels, posts_in(posts), db),
        read_titles(titles or []),
    )
    with _run(recipe, out, device, parser=frozen_model(parser_model or SHIPPED, device)) as run:
        if folds:
            answers, version = run.cross_validate_stance(threads, folds), None
        else:
            training, dev = split_off_dev([thread.only_positions() for thread in threads])
            trained = run.train(require_positions(TrainingData(training, titles=further_titles)))
            answers, version = score(trained, dev), trained.model.version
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
    device: TrainingDevice = None,
) -> None:
    """Fit the forecaster of personal attacks to a model's tags."""
    from rejoinder_cli.models.labelled import everyday_threads, frozen_model, posts_in
    from rejoinder_inference.folder.files import save_model
    from rejoinder_training.datasets.chains import for_fitting, read_chains
    from rejoinder_training.fitting.forecaster import fit_forecaster

    training, ordinary = (
        for_fitting(read_chains(chains, posts_in(posts))),
        everyday_threads(everyday),
    )
    if not (training and ordinary):
        raise RejoinderError("It needs chains outside the dev split, and --everyday. Give both.")
    notices.print(f"Tagging {len(training):,} chains and {len(ordinary):,} everyday threads.")
    budget = 1000 * alerts_a_day / comments_a_day
    fitted = fit_forecaster(frozen_model(model, device), training, ordinary, budget).model
    save_model(out, fitted)
    threshold = fitted.calibration.alert_threshold
    notices.print(f"Saved in {out}, with alerts from a risk of {threshold}.")


@app.command("all")
def all_models(
    labels: Labels,
    treebank: Annotated[list[Path], Option(help="As `train parser` takes. Can be repeated.")],
    out: Out,
    posts: Posts = None,
    db: PostStore = None,
    titles: Titles = None,
    chains: Annotated[
        list[Path] | None,
        Option(help="As `train forecaster` takes, with --everyday. Can be repeated."),
    ] = None,
    everyday: Everyday = None,
    start: Annotated[
        Path | None,
        Option(help="A model to go on from, in a shorter run. Its backbone must match."),
    ] = None,
    layers: Annotated[
        int | None,
        Option(min=1, help="Prune the encoder of --start to so many layers."),
    ] = None,
    teacher: Annotated[Path | None, Option(help="A model to distil tags and abuse from.")] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(help="A dump for the teacher to label. Can be repeated.")
    ] = None,
    non_commercial: NonCommercial = False,
    backbone: Backbone = None,
    epochs: Epochs = None,
    seed: Seed = None,
    device: TrainingDevice = None,
) -> None:
    """Train every model on one encoder, as shipped. Run it again to resume."""
    from rejoinder_cli.models import labelled
    from rejoinder_inference.folder.files import load_model
    from rejoinder_training.datasets.chains import for_fitting, read_chains
    from rejoinder_training.datasets.corpus import split_off_dev
    from rejoinder_training.datasets.titles import read_titles
    from rejoinder_training.datasets.training_data import TrainingData
    from rejoinder_training.datasets.treebanks.discovery import read_treebank, training_split
    from rejoinder_training.distillation import with_teacher_logits
    from rejoinder_training.fitting.forecaster import require_everyday
    from rejoinder_training.pruning import require_spare_layers
    from rejoinder_training.runs import require_positions, require_tags

    if (chains and not everyday) or (unlabelled and not teacher) or (layers and not start):
        raise RejoinderError(
            "--chains needs --everyday, --unlabelled needs --teacher, and --layers needs --start. "
            "Give both."
        )
    first = load_model(start) if start else None
    if first and layers:
        require_spare_layers(first.backbone_config, layers)
    texts = labelled.posts_in(posts)
    threads = labelled.labelled_threads(labels, texts, db)
    training, dev = split_off_dev(threads)
    held_out = {thread.id for thread in threads} - {thread.id for thread in training}
    data = TrainingData(
        [*training, *labelled.unlabelled_threads(unlabelled, but=held_out)],
        training_split(read_treebank(treebank), non_commercial),
        dev,
        read_titles(titles or []),
        for_fitting(read_chains(chains or [], texts)),
        labelled.everyday_threads(everyday),
    )
    require_positions(require_tags(data))
    if chains:
        require_everyday(data.everyday)
    recipe = _recipe(Preset.SHIPPED, backbone, seed=seed, layers=layers)
    recipe = _with(recipe.for_warm_start(first.architecture) if first else recipe, epochs=epochs)
    if teacher:
        notices.print("The teacher is reading the comments.")
        annotator = labelled.frozen_model(teacher, device).annotator
        data = with_teacher_logits(data, recipe, annotator, out / "teacher-logits")
    with _run(recipe, out, device, start=first) as run:
        trained = run.train(data).model
    notices.print(f"Model {trained.version}. `rejoinder evaluate` scores each of its parts.")


@contextmanager
def _run(recipe: "Recipe", out: Path, device: str | None, **models: Any) -> Iterator["Run"]:
    from rejoinder_cli.models.labelled import device_or_gpu
    from rejoinder_training.runs import Run

    with progress_bar() as show:

        def on_step(done: int, steps: int, last_loss: float) -> None:
            step = f"Step {done:,} of {steps:,}, loss {last_loss:.2f}"
            show(step if done < steps else "Fitting what stands on the encoder", done / steps)

        yield Run(recipe, out, device_or_gpu(device), on_step, **models)
    notices.print(f"Saved in {out}.")


def _recipe(preset: Preset, backbone: str | None, **options: object) -> "Recipe":
    import torch  # noqa: F401  # a missing extra is better told before the labels are read

    from rejoinder_training.recipes import PRESETS

    recipe = PRESETS[preset]
    if backbone:  # which need not be a sentence encoder, so its vectors are no anchor
        recipe = replace(recipe, backbone=backbone, revision=None, anchor_weight=0.0)
    return _with(recipe, **options)


def _with(settings: _Settings, **options: object) -> _Settings:
    given = {name: value for name, value in options.items() if value is not None}
    return replace(settings, **given)
