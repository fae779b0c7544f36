from typing import Annotated

from typer import Option, Typer

from rejoinder_cli.options import Device, Json, Labels, Model, Posts
from rejoinder_cli.terminal import notices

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
    from rejoinder.settings import load_settings
    from rejoinder_cli.labelled import labelled_threads, print_report
    from rejoinder_inference.bundle import load_bundle
    from rejoinder_inference.local_tagger import LocalTagger
    from rejoinder_training import calibrate
    from rejoinder_training.predictions import predict
    from rejoinder_training.runs import choose_device

    threads = labelled_threads(labels, posts)
    dev = [thread for thread in threads if thread.is_dev]
    threads = dev or threads
    scored = LocalTagger(load_bundle(load_settings(model=model).model), choose_device(device))
    notices.print(f"Tagging {sum(len(thread.labels) for thread in threads):,} comments.")

    if bool(dev) if cross_fit is None else cross_fit:
        predictions = calibrate.cross_fit(scored, threads)
        method = f"Calibration cross-fitted in {calibrate.CROSS_FIT_FOLDS} folds by thread."
    else:
        predictions = predict(scored, threads, scored.calibration)
        method = "Calibration as shipped with the model."
    print_report(predictions, scored.version, method, as_json)
