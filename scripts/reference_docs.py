"""Rewrites the pages that follow from the code: uv run scripts/reference_docs.py"""

from collections.abc import Iterable, Iterator, Sequence
from enum import EnumType
from pathlib import Path
from typing import Any

import typer.main

from rejoinder.domain.tags import SIGNALS, TAGS
from rejoinder.settings import Settings
from rejoinder_cli.app import app

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Made by scripts/reference_docs.py. Change the code, then run that. -->"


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
        "A mistake ends with status 1 or 2 and a line that gives the cause. "
        "Results go to standard output, and progress to standard error."
    )
    yield from command_sections("rejoinder", typer.main.get_command(app))
    yield "## Settings"
    yield "A flag comes first, then the environment, then `.env` in the current folder."
    yield table(
        ("Variable", "Default", "Meaning"),
        (
            (f"`REJOINDER_{name.upper()}`", spell(field.default), field.description)
            for name, field in Settings.model_fields.items()
        ),
    )


def command_sections(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, inner in command.commands.items():
            yield from command_sections(f"{name} {word}", inner)
        return
    yield f"## `{name}`"
    yield command.help
    yield table(("Argument", "Default", "Meaning"), map(parameter_row, command.params))


def parameter_row(parameter: Any) -> tuple[str, str, str]:
    spellings = " / ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.param_type_name == "argument":
        spellings = spellings.upper() + "..." * (parameter.nargs == -1)
    kind = parameter.type_descriptor.annotation
    choices = ", ".join(kind) if isinstance(kind, EnumType) else ""
    meaning = " ".join(filter(None, [parameter.help, choices and f"One of: {choices}."]))
    return f"`{spellings}`", "required" if parameter.required else spell(parameter.default), meaning


def spell(default: object) -> str:
    return "" if default in (None, "", False) else f"`{default}`"


def pages() -> dict[Path, str]:
    made = {"tags.md": tags_page(), "reference.md": reference_page()}
    return {DOCS / name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
