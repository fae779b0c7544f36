"""Reads the examples out of the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def code_blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def shell_lines(page):
    return "".join(code_blocks(page.read_text(), "sh")).replace("\\\n", "").splitlines()
