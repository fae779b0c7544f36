"""The list of commands in `--help`."""

import sys
from typing import Any

from typer.core import TyperGroup


class GroupedCommands(TyperGroup):
    """Lists commands under their headings, and wraps a long summary where Typer would cut it.

    Typer's own headings need Rich's help, which is slower and draws a box around every error.
    """

    def sections(self) -> dict[str, dict[str, Any]]:
        """Gives the commands by heading and name, in the order in which they were added."""
        sections: dict[str, dict[str, Any]] = {}
        for name, command in self.commands.items():
            sections.setdefault(_heading(command), {})[name] = command
        return sections

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, commands in self.sections().items():
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(sys.maxsize))
                        for name, command in commands.items()
                    ]
                )


def _heading(command: Any) -> str:
    panel = command.rich_help_panel
    return panel if isinstance(panel, str) else "Commands"
