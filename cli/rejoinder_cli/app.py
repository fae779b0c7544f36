"""The `rejoinder` command. Commands import their parts when run, so `--help` answers at once."""

import logging
import os
import sys
from typing import NoReturn

import typer

from rejoinder.errors import RejoinderError
from rejoinder_cli import dashboard, demo, evaluate, migrate, query, replay, tag, train
from rejoinder_cli.terminal import NoticeHandler, printable

app = typer.Typer(
    help="Shows whether people in Reddit discussions answer each other or talk past each other.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    replay.replay,
    dashboard.dashboard,
    tag.tag,
    query.query,
    migrate.migrate,
):
    app.command()(command)
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")


_NOTICES = NoticeHandler()


def main() -> None:
    for package in ("rejoinder", "rejoinder_stream"):
        logging.getLogger(package).addHandler(_NOTICES)
        logging.getLogger(package).setLevel(logging.INFO)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        app()
    except RejoinderError as error:
        _fail(str(error))
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        _fail(
            f"{subject}{error.strerror or error}. Check the path, its permissions and free space."
        )


def _fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(1)
