"""Results go to standard output; progress and notices to standard error."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

# Markup is off because comments pass through here.
results = Console(markup=False, emoji=False, highlight=False)
notices = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LOGGED_PROGRESS_SECONDS = 15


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


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function of a description and the share done. A log gets a line now and then."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=notices,
        transient=True,
        disable=not notices.is_terminal,
    ) as progress:
        task = progress.add_task("Starting", total=1.0)
        logged_at = progress.get_time()

        def show(description: str, done: float) -> None:
            nonlocal logged_at
            progress.update(task, description=printable(description), completed=done)
            if progress.disable and progress.get_time() - logged_at > _LOGGED_PROGRESS_SECONDS:
                notices.print(f"{printable(description)} ({done:.0%})")
                logged_at = progress.get_time()

        yield show
