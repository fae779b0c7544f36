"""The `rejoinder` command. Commands import their parts when run, so `--help` answers at once."""

import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

import rejoinder
from rejoinder.errors import RejoinderError
from rejoinder_cli.admin import dead_letters, drop_model, migrate, purge, retag, status
from rejoinder_cli.analyse import (
    alerts,
    backtest,
    compare,
    dashboard,
    digest,
    estimate,
    export,
    labels,
    query,
)
from rejoinder_cli.collect import demo, ingest, replay, watch, worker
from rejoinder_cli.help import GroupedCommands
from rejoinder_cli.models import adapt, evaluate, parse, tag, train, triton_repo
from rejoinder_cli.terminal import NoticeHandler, printable

app = typer.Typer(
    cls=GroupedCommands,
    help="Shows whether people in forum discussions answer each other or talk past each other.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
    rich_markup_mode=None,
)
_MODELS = "Work with the models"
_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Start here": [demo.demo, tag.tag, dashboard.dashboard],
    "Collect and tag comments": [replay.replay, watch.watch],
    "Moderate": [alerts.alerts, backtest.backtest, digest.digest],
    "Analyse": [query.query, compare.compare, estimate.estimate, labels.labels, export.export],
    "Look after a store": [
        status.status,
        purge.purge,
        retag.retag,
        drop_model.drop_model,
        migrate.migrate,
    ],
    "Run the stack": [
        ingest.ingest,
        worker.worker,
        triton_repo.triton_repo,
        dead_letters.dead_letters,
    ],
    _MODELS: [parse.parse, adapt.adapt],
}
for heading, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=heading)(command)
app.add_typer(train.app, name="train", cls=GroupedCommands, rich_help_panel=_MODELS)
app.add_typer(evaluate.app, name="evaluate", cls=GroupedCommands, rich_help_panel=_MODELS)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rejoinder {rejoinder.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the release."
        ),
    ] = False,
) -> None:
    pass


_EXTRAS = {
    **dict.fromkeys(("aiokafka", "faust", "tritonclient"), "stack"),
    **dict.fromkeys(("onnxscript", "torch", "transformers"), "train"),
}
_NOTICES = NoticeHandler()


def collect_garbage_seldom() -> None:
    """Imports and batches make many objects and few cycles, so Python's default wastes a tenth."""
    gc.set_threshold(50_000)


def main() -> None:
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # comments hold what no other encoding can
    for package in ("rejoinder", "rejoinder_stream", "rejoinder_training"):
        logging.getLogger(package).addHandler(_NOTICES)
        logging.getLogger(package).setLevel(logging.INFO)
    # These log a line for every retry. Outages are reported once, with their remedy.
    for library in ("aiokafka", "prawcore"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        app()
    except RejoinderError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get(error.name or "")):
            raise
        _fail(f"This needs the `{extra}` extra. In the project's folder: pip install '.[{extra}]'")
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        _fail(
            f"{subject}{error.strerror or error}. Check the path, its permissions and free space."
        )


def _fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(1)
