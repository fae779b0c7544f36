"""Rewrites the pages that follow from the code: uv run scripts/reference_docs.py"""

import ast
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from enum import EnumType
from pathlib import Path
from typing import Any, NamedTuple

import typer.main

import rejoinder
from rejoinder import comparison, estimates, trends
from rejoinder.domain.tags import SIGNALS, TAGS
from rejoinder.settings import Settings
from rejoinder.store.reader import Reader
from rejoinder_cli.app import app

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Made by scripts/reference_docs.py. Change the code, then run that. -->"
SHARED_BY = 4  # commands, from which an option is described once for them all
STORE_METHODS = (
    "query",
    "subreddits",
    "threads",
    "thread",
    "rhetoric",
    "rollup",
    "sample",
    "methods",
    "model_versions",
)
COLUMNS = {
    "`tags`": "The [tags](tags.md) given, with spaces between",
    "`CounterArgument` and 30 more": "Each tag's calibrated probability",
    "`responsiveness`, `relevance`, `novelty`, `substance`, `abuse`, `abuse_score`, `stance`, "
    "`premise`, `risk`, `model_version`": "As in [the store](store.md#tagged_comments)",
    "`untagged_because`": "Why a row has no results. Null where it has them",
    "`thread_key`": "The thread that intervals are clustered by. Where the frame has no "
    "threads, rows share one if they share a title or lie below one parent",
    "`model_learned_from`": "Whether the model was [adapted](adapting.md) on this row's text",
}


class Row(NamedTuple):
    spelling: str
    meaning: str


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def tags_page() -> Iterator[str]:
    yield "# Tags"
    yield (
        "A tag says what a comment does in reply to its parent, and a comment can have several. "
        "The scheme and its four categories are those of Zakharov et al. (2021). "
        "[The model card](tagger.md) says how far each tag can be trusted."
    )
    yield table(
        ("Tag", "Category", "In the dashboard", "Meaning"),
        ((f"`{t.name}`", f"`{t.category}`", t.label, t.definition) for t in TAGS.values()),
    )
    yield "## Signals"
    yield (
        "The categories mix opposites: `Positive` shares one with `Aggressive`. "
        "So trends use these signals. Each is the share of comments that have any of its tags."
    )
    yield table(
        ("Column", "In the dashboard", "Tags"),
        ((f"`{s.name}`", s.label, ", ".join(sorted(s.tags))) for s in SIGNALS),
    )


def reference_page() -> Iterator[str]:
    yield "# Commands and settings"
    yield (
        "Results go to standard output, and progress to standard error. "
        "A mistake ends with status 1 or 2 and a line that gives the cause. "
        "`rejoinder --version` prints the release, and every command takes `--help`."
    )
    root = typer.main.get_command(app)
    shared = shared_options(command for _, command in leaves(root.commands))
    for heading, commands in root.sections().items():
        yield f"## {heading}"
        for name, command in leaves(commands):
            yield from command_section(name, command, shared)
    yield "## Shared options"
    yield table(("Option", "Meaning"), shared)
    yield "## Settings"
    yield "An option overrules the environment, which overrules `.env` in the current folder."
    yield table(
        ("Variable", "Default", "Meaning"),
        (
            (f"`REJOINDER_{name.upper()}`", spell(field.default), field.description)
            for name, field in Settings.model_fields.items()
        ),
    )


def python_page() -> Iterator[str]:
    yield "# Python"
    yield (
        "[The researcher's tutorial](tutorials/researcher.md) shows these at work. "
        "The package ships its types. A mistake raises `rejoinder.RejoinderError`, "
        "whose message gives the cause and the remedy."
    )
    yield "## On your own data"
    for name in ("annotate", "sample", "estimate", "compare", "chart", "methods"):
        yield from described(f"rejoinder.{name}", getattr(rejoinder, name))
    # Read and not imported, since ConvoKit writes its settings into the home folder.
    source = ast.parse(Path(rejoinder.__file__).with_name("convokit.py").read_text())
    (annotator,) = (node for node in source.body if isinstance(node, ast.ClassDef))
    yield "### `rejoinder.convokit.Annotator`"
    yield "```text\nAnnotator(model, device, prefix, progress).transform(corpus)\n```"
    yield from filter(None, map(ast.get_docstring, (annotator, annotator.body[-1])))
    yield "## The columns"
    yield table(("Column", "Meaning"), COLUMNS.items())
    yield "## On a store"
    yield from described("rejoinder.open", rejoinder.open)
    for name in STORE_METHODS:
        yield from described(f"store.{name}", getattr(Reader, name))
    for function in (trends.trend, estimates.estimate, comparison.compare):
        yield from described(f"{function.__module__}.{function.__name__}", function)
    yield "## Results"
    for result in (estimates.Estimate, comparison.Comparison, comparison.Side):
        yield f"### `{result.__name__}`"
        yield inspect.getdoc(result)
        yield f"Its fields are {', '.join(f'`{field.name}`' for field in fields(result))}."


def described(name: str, function: Any) -> Iterator[str]:
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    yield f"### `{name}`"
    yield f"```text\n{name}{inspect.Signature(bare)}\n```"
    yield inspect.getdoc(function)


def leaves(commands: dict[str, Any], words: str = "rejoinder") -> Iterator[tuple[str, Any]]:
    """Gives each command that can be run, with the words that call it."""
    for word, command in commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command.commands, f"{words} {word}")
        else:
            yield f"{words} {word}", command


def shared_options(commands: Iterable[Any]) -> list[Row]:
    """Gives the commonest form of each option that several commands take alike."""
    rows = Counter(parameter_row(each) for command in commands for each in command.params)
    shared: dict[str, Row] = {}
    for row, times in rows.most_common():
        if times >= SHARED_BY and row.spelling.startswith("`--"):
            shared.setdefault(row.spelling, row)
    return sorted(shared.values())


def command_section(name: str, command: Any, shared: list[Row]) -> Iterator[str]:
    rows = list(map(parameter_row, command.params))
    yield f"### `{name}`"
    yield command.help
    if own := [row for row in rows if row not in shared]:
        yield table(("Argument", "Meaning"), own)
    if rest := [row.spelling for row in rows if row in shared]:
        yield f"[Shared options](#shared-options): {', '.join(rest)}."


def parameter_row(parameter: Any) -> Row:
    spellings = " / ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.param_type_name == "argument":
        spellings = spellings.upper() + "..." * (parameter.nargs == -1)
    kind = parameter.type_descriptor.annotation
    choices = ", ".join(kind) if isinstance(kind, EnumType) else ""
    default = spell(parameter.default)
    if parameter.secondary_opts and parameter.default is not None:
        default = spell((parameter.opts if parameter.default else parameter.secondary_opts)[0])
    notes = (
        parameter.help,
        choices and f"One of: {choices}.",
        "Required." if parameter.required else default and f"Default: {default}.",
    )
    return Row(f"`{spellings}`", " ".join(filter(None, notes)))


def spell(default: object) -> str:
    return "" if default in (None, "", False) else f"`{default}`"


def pages() -> dict[Path, str]:
    made = {"tags.md": tags_page(), "reference.md": reference_page(), "python.md": python_page()}
    return {DOCS / name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
