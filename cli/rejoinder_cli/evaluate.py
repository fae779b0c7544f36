from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from rejoinder_cli.options import Device, Json, Labels, Model, ParserModel, Posts, Treebanks
from rejoinder_cli.terminal import notices

if TYPE_CHECKING:
    from rejoinder_inference.bundle import Bundle

app = Typer(help="Evaluate a model.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def tagger(
    labels: Labels,
    posts: Posts = None,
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
    from rejoinder_cli.labelled import labelled_threads
    from rejoinder_cli.reports import print_tagger
    from rejoinder_inference.local_tagger import LocalTagger
    from rejoinder_training.tagger import calibrate
    from rejoinder_training.tagger.predictions import predict

    threads = labelled_threads(labels, posts)
    dev = [thread for thread in threads if thread.is_dev]
    threads = dev or threads
    scored = LocalTagger(_load(model, device))
    notices.print(f"Tagging {sum(len(thread.labels) for thread in threads):,} comments.")

    if bool(dev) if cross_fit is None else cross_fit:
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
    from rejoinder_cli.reports import print_parser
    from rejoinder_training.parser.evaluation import report
    from rejoinder_training.parser.treebanks import read_treebank

    documents, bundle = read_treebank(treebanks), _load(model, device)
    print_parser(report(bundle, documents, split.lower()), bundle.version, split, as_json)


@app.command()
def stance(
    labels: Labels,
    posts: Posts = None,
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
    from rejoinder_cli.labelled import labelled_threads
    from rejoinder_cli.reports import print_stance
    from rejoinder_inference.bundle import SHIPPED
    from rejoinder_inference.reading import parse_texts
    from rejoinder_training.corpus import split_off_dev
    from rejoinder_training.lessons import kept_for_tree
    from rejoinder_training.recipes import Recipe
    from rejoinder_training.stance.cases import labelled_texts
    from rejoinder_training.stance.experiments import ablate, score

    threads, bundle = labelled_threads(labels, posts), _load(model, device)
    has_own_parser = bundle.model.parser and not parser_model
    parsing = bundle if has_own_parser else _load(parser_model or SHIPPED, device)
    if ablations:
        training, dev = split_off_dev(threads)
        training = kept_for_tree(training, Recipe()) or training
        trees = parse_texts(parsing, labelled_texts([*training, *dev]))
        answers = ablate(bundle, training, dev, trees)
    else:
        dev = [thread for thread in threads if thread.is_dev] or threads
        answers = score(bundle, dev, parse_texts(parsing, labelled_texts(dev)))
    print_stance(answers, bundle.version, as_json)


def _load(model: Path | None, device: str | None) -> "Bundle":
    from rejoinder.settings import load_settings
    from rejoinder_inference.bundle import load_bundle
    from rejoinder_training.runs import choose_device

    return load_bundle(load_settings(model=model).model, choose_device(device))
