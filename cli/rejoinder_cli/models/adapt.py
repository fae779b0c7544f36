from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Json, Labels, Model, Posts, PostStore
from rejoinder_cli.terminal import notices, print_json, print_table, printable

if TYPE_CHECKING:
    from rejoinder_training.adaptation import Report


def adapt(
    labels: Labels,
    out: Annotated[Path, Option(help="A new folder for the model.")] = Path("adapted"),
    posts: Posts = None,
    db: PostStore = None,
    model: Model = None,
    as_json: Json = False,
) -> None:
    """Fit the model's tags to your community, from about 200 labels. It needs no torch."""
    from rejoinder.settings import load_settings
    from rejoinder_cli.models.labelled import labelled_threads, posts_in
    from rejoinder_inference.folder.files import load_model, save_model
    from rejoinder_training import adaptation

    if out.exists():
        raise RejoinderError(f"{out} exists. Remove it, or give another --out.")
    settings = load_settings(model=model, db=db)
    if not posts and ("db" in settings.model_fields_set or Path(settings.db).is_file()):
        db = settings.db
    threads = labelled_threads(labels, posts_in(posts), db)
    # A dev or test split stays unseen, so that `evaluate` can judge the result.
    threads = [thread for thread in threads if thread.split == "train"] or [
        thread for thread in threads if thread.split == "dev"
    ]
    adapted, report = adaptation.adapt(load_model(settings.model), threads)
    version = None
    if adapted:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out.parent, prefix=".adapt-") as folder:
            version = save_model(draft := Path(folder) / "draft", adapted).version
            draft.rename(out)
    if as_json:
        print_json({"model": version and str(out), "version": version, "report": report})
    else:
        _print(report)
    notices.print(
        printable(f"Wrote model {version} to {out}. Use it with `rejoinder retag --model {out}`.")
        if adapted
        else "No tag gains on these labels, so no model was written. Keep the present one."
    )


def _print(report: "Report") -> None:
    rows = (
        (name, tag.examples, f"{tag.before:.2f}", f"{tag.after:.2f}", "changed" * tag.is_changed)
        for name, tag in report.tags.items()
    )
    print_table(("Tag", "Examples", "F1 before", "F1 if adapted", ""), rows)
    print(f"\nCross-validated on {report.comments:,} comments in {report.threads:,} threads.")
    if report.gain:
        print(
            f"Macro F1 goes from {report.macro_f1_before} to {report.macro_f1_after}, "
            f"a gain of {report.gain}, with the tags chosen anew in each fold."
        )
