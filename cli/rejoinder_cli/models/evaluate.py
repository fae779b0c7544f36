from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option, Typer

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
from rejoinder_cli.terminal import notices

if TYPE_CHECKING:
    from rejoinder_training.corpus import Thread
    from rejoinder_training.forecaster.chains import Chain

_Labelled = TypeVar("_Labelled", "Thread", "Chain")

app = Typer(help="Evaluate a model.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def tagger(
    labels: Labels,
    posts: Posts = None,
    db: PostStore = None,
    model: Model = None,
    cross_fit: Annotated[
        bool | None,
        Option(
            help="Calibrate again in folds, so that no thread sets its own thresholds. "
            "Default: on for a dev split, off for labels that name none."
        ),
    ] = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score the tagger on the labels' dev split, or on all of them if they name none."""
    from rejoinder_cli.models.labelled import labelled_threads, load_model
    from rejoinder_cli.models.reports import print_tagger
    from rejoinder_inference.local_tagger import LocalTagger
    from rejoinder_training.tagger import calibrate
    from rejoinder_training.tagger.predictions import predict

    threads = labelled_threads(labels, posts, db)
    threads = _dev_or_all(threads, model)
    scored = LocalTagger(load_model(model, device))
    notices.print(f"Tagging {sum(len(thread.labels) for thread in threads):,} comments.")

    if threads[0].is_dev if cross_fit is None else cross_fit:
        predictions = calibrate.cross_fit(scored, threads)
        method = f"Calibration cross-fitted in {calibrate.CROSS_FIT_FOLDS} folds by thread."
    else:
        predictions = predict(scored, threads, scored.calibration)
        method = "Calibration as shipped with the model."
    print_tagger(predictions, scored.version, method, as_json)


@app.command()
def parser(
    treebanks: Treebanks,
    split: Annotated[str, Option(help="The split to score, such as dev or test.")] = "dev",
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score the segmenter and parser, beside greedy decoding and a right-branching baseline."""
    from rejoinder_cli.models.labelled import load_model
    from rejoinder_cli.models.reports import print_parser
    from rejoinder_training.parser.evaluation import report
    from rejoinder_training.parser.treebanks import read_treebank

    documents, bundle = read_treebank(treebanks), load_model(model, device)
    print_parser(report(bundle, documents, split.lower()), bundle.version, split, as_json)


@app.command()
def stance(
    labels: Labels,
    posts: Posts = None,
    db: PostStore = None,
    model: Model = None,
    parser_model: ParserModel = None,
    ablations: Annotated[
        bool,
        Option(help="Fit RST-LSTM again on the training split in each form, and compare them."),
    ] = False,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score stance and premise on the labels' dev split, or on all of them if they name none."""
    from rejoinder_cli.models.labelled import labelled_threads, load_model
    from rejoinder_cli.models.reports import print_stance
    from rejoinder_inference.bundle import SHIPPED
    from rejoinder_training.corpus import split_off_dev
    from rejoinder_training.recipes import Recipe
    from rejoinder_training.stance.experiments import ablate, score
    from rejoinder_training.stance.stages import Stages

    threads, bundle = labelled_threads(labels, posts, db), load_model(model, device)
    has_own_parser = bundle.model.parser and not parser_model
    parsing = bundle if has_own_parser else load_model(parser_model or SHIPPED, device)
    if ablations:
        training, dev = split_off_dev(threads)
        stages = Stages.of(training, Recipe().unseen_share)
        notices.print("Encoding every node of every tree, which takes some minutes.")
        answers = ablate(bundle, stages, dev, parsing)
    else:
        answers = score(bundle, _dev_or_all(threads, model), parsing)
    print_stance(answers, bundle.version, as_json)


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
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score risk on the chains' dev split, or on all of them if they name none."""
    from rejoinder_cli.models.labelled import load_model, posts_in
    from rejoinder_cli.models.reports import print_forecaster
    from rejoinder_inference.local_tagger import LocalTagger
    from rejoinder_training.forecaster.chains import read_chains, tag_branches, tag_chains
    from rejoinder_training.forecaster.evaluation import report

    everything, bundle = read_chains(chains, posts_in(posts)), load_model(model, device)
    scored, tagger = bundle.require(bundle.forecaster, "forecaster"), LocalTagger(bundle)
    dev = _dev_or_all(everything, model)
    training = [chain for chain in everything if not chain.is_dev]
    branches = tag_branches(tagger, posts_in(everyday).values())
    found = report(scored, training, dev, tag_chains(tagger, dev), branches, baseline)
    print_forecaster(found, bundle.version, as_json)


def _dev_or_all(labelled: list[_Labelled], model: Path | None) -> list[_Labelled]:
    dev = [each for each in labelled if each.is_dev]
    if model and not dev:
        notices.print(
            "The labels name no dev split. If they trained this model, it will look too good."
        )
    return dev or labelled
