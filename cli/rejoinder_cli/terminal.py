"""Results go to standard output; progress and notices to standard error."""

import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table

from rejoinder.errors import RejoinderError
from rejoinder.progress import TimeLeft

# Markup is off because comments pass through here.
results = Console(markup=False, emoji=False, highlight=False)
notices = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LOGGED_PROGRESS_SECONDS = 15


def read_text(file: Path | None, prompt: str) -> str:
    """The file's text, or else standard input's."""
    is_piped = file is None or str(file) == "-"
    if is_piped and sys.stdin.isatty():
        notices.print(prompt)
    try:
        content = file.read_bytes() if file and not is_piped else sys.stdin.buffer.read()
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise RejoinderError("The input is not UTF-8 text. Save it as UTF-8.") from None


def printable(text: str) -> str:
    """On one line, without the control characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else printable(str(cell)) for cell in row))
    # A file or a pipe has no edge to wrap at.
    console = (
        results if results.is_terminal else Console(markup=False, emoji=False, width=1_000_000)
    )
    console.print(table)


class NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notices.print(printable(record.getMessage()))
        if record.exc_info and (error := record.exc_info[1]):
            # Without its message, which may quote a comment or a secret.
            frames = "".join(traceback.format_tb(error.__traceback__))
            notices.print(f"{frames}{type(error).__name__}")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function of a description and the share done. A log gets a line now and then."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TextColumn("{task.fields[left]}"),
        console=notices,
        transient=True,
        disable=not notices.is_terminal,
    ) as progress:
        task = progress.add_task("Starting", total=1.0, left="")
        logged_at, time_left = progress.get_time(), TimeLeft()

        def show(description: str, done: float) -> None:
            nonlocal logged_at
            left = time_left.at(done)
            progress.update(task, description=printable(description), completed=done, left=left)
            if progress.disable and progress.get_time() - logged_at > _LOGGED_PROGRESS_SECONDS:
                notices.print(f"{printable(description)} ({done:.0%}{left and ', '}{left})")
                logged_at = progress.get_time()

        yield show
