from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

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
from rejoinder_cli.terminal import notices

if TYPE_CHECKING:
    from rejoinder_training.datasets.chains import Chain
    from rejoinder_training.datasets.corpus import Thread

_Labelled = TypeVar("_Labelled", "Thread", "Chain")

app = Typer(help="Evaluate a model.", no_args_is_help=True, rich_markup_mode=None)


class SplitName(StrEnum):
    DEV = "dev"
    TEST = "test"


Split = Annotated[
    SplitName, Option(case_sensitive=False, help="The split to score, of labels that name any.")
]


@app.command()
def tagger(
    labels: Labels,
    posts: Posts = None,
    db: PostStore = None,
    model: Model = None,
    split: Split = SplitName.DEV,
    cross_fit: Annotated[
        bool | None,
        Option(
            help="Calibrate the tags again in folds, so that no thread sets its own thresholds. "
            "Default: on for a dev split only."
        ),
    ] = None,
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Score tags, responsiveness and abuse on a split, or on all labels if they name none."""
    from rejoinder_cli.models.labelled import frozen_model, labelled_threads, posts_in
    from rejoinder_cli.models.reports import print_tagger
    from rejoinder_training.datasets.corpus import not_learned, with_tags
    from rejoinder_training.evaluation import responsiveness
    from rejoinder_training.evaluation.predictions import LabelledSet
    from rejoinder_training.fitting import tags

    threads = _split_or_all(labelled_threads(labels, posts_in(posts), db), split, model)
    annotator = frozen_model(model, device).annotator
    threads = not_learned(threads, annotator.model.learned_from)
    notices.print(f"Tagging {sum(len(thread.labels) for thread in threads):,} comments.")

    has_dev_tags = threads[0].split == "dev" and bool(with_tags(threads))
    if has_dev_tags if cross_fit is None else cross_fit:
        predictions = tags.cross_fit(annotator, threads)
        method = (
            f"Tags cross-fitted in {tags.CROSS_FIT_FOLDS} folds by thread; the rest as shipped."
        )
    else:
        predictions = LabelledSet(annotator, threads).predict()
        method = "Calibration as shipped with the model."
    wrong_parents = responsiveness.report(annotator, with_tags(threads))
    print_tagger(predictions, annotator.version, method, as_json, wrong_parents)


@app.command()
def parser(
    treebanks: Treebanks,
    split: Annotated[str, Option(help="The split to score, such as dev or test.")] = "dev",
    model: Model = None,
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Score the segmenter and parser, beside a right-branching baseline."""
    from rejoinder_cli.models.labelled import frozen_model
    from rejoinder_cli.models.reports import print_parser
    from rejoinder_training.datasets.treebanks.discovery import read_treebank
    from rejoinder_training.evaluation.parser import report

    documents, frozen = read_treebank(treebanks), frozen_model(model, device)
    print_parser(report(frozen, documents, split.lower()), frozen.model.version, split, as_json)


@app.command()
def stance(
    labels: Labels,
    posts: Posts = None,
    db: PostStore = None,
    model: Model = None,
    parser_model: ParserModel = None,
    split: Split = SplitName.DEV,
    ablations: Annotated[
        bool,
        Option(help="Fit RST-LSTM again on the training split in each form, and compare them."),
    ] = False,
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Score stance and premise on a split, or on all labels if they name none."""
    from dataclasses import replace

    from rejoinder_cli.models.labelled import frozen_model, labelled_threads, posts_in
    from rejoinder_cli.models.reports import print_stance
    from rejoinder_inference.folder.files import SHIPPED
    from rejoinder_training.datasets.corpus import split_off_dev
    from rejoinder_training.evaluation.stance import score

    threads, frozen = labelled_threads(labels, posts_in(posts), db), frozen_model(model, device)
    if parser_model or not frozen.model.has("rst_parser"):
        frozen = replace(frozen, other_parser=frozen_model(parser_model or SHIPPED, device))
    if ablations:
        from rejoinder_training.fitting.stance_stages import Stages
        from rejoinder_training.recipes import Recipe
        from rejoinder_training.stance_ablations import ablate

        training, dev = split_off_dev(threads)
        held_out = dev if split is SplitName.DEV else _split_or_all(threads, split, model)
        notices.print("Encoding every node of every tree, which takes some minutes.")
        answers = ablate(frozen, Stages.of(training, Recipe().unseen_share), held_out)
    else:
        answers = score(frozen, _split_or_all(threads, split, model))
    print_stance(answers, frozen.model.version, as_json)


@app.command()
def forecaster(
    chains: Chains,
    posts: Posts = None,
    everyday: Everyday = None,
    baseline: Annotated[
        str | None,
        Option(help="A toxicity classifier to set beside it, such as unitary/toxic-bert."),
    ] = None,
    model: Model = None,
    split: Split = SplitName.DEV,
    device: TrainingDevice = None,
    as_json: Json = False,
) -> None:
    """Score risk on a split of the chains, or on all of them if they name none."""
    from rejoinder_cli.models.labelled import everyday_threads, frozen_model, posts_in
    from rejoinder_cli.models.reports import print_forecaster
    from rejoinder_training.datasets.chains import for_fitting, read_chains
    from rejoinder_training.evaluation.forecaster import report

    everything, annotator = (
        read_chains(chains, posts_in(posts)),
        frozen_model(model, device).annotator,
    )
    if annotator.card.alert_threshold is None:
        raise RejoinderError(
            "This model has no forecaster. Fit one with `rejoinder train forecaster`."
        )
    scored, ordinary = _split_or_all(everything, split, model), everyday_threads(everyday)
    training = for_fitting(everything)
    if scored[0].split == "dev" and any(chain.split == "dev" for chain in training):
        raise RejoinderError(
            "A table without a train split is fitted on its dev split. Give --split test."
        )
    found = report(annotator, training, scored, ordinary, baseline)
    print_forecaster(found, annotator.version, as_json)


def _split_or_all(
    labelled: list[_Labelled], split: SplitName, model: Path | None
) -> list[_Labelled]:
    if chosen := [each for each in labelled if each.split == split]:
        return chosen
    if split is SplitName.TEST or any(each.split != "train" for each in labelled):
        raise RejoinderError(f"The labels have no {split} split. Give another --split.")
    if model:
        notices.print(
            "The labels name no dev split. If they trained this model, it will look too good."
        )
    return labelled
