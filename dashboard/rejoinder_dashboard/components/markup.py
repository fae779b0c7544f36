"""Small pieces of HTML. Stored text is escaped on its way in, and never passed to Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

import streamlit as st


class Link(NamedTuple):
    page: str
    parameters: Mapping[str, str]
    words: str


def heading(title: str, detail: str) -> str:
    return f'<h1 class="rj-heading">{escape(title)}</h1>{quiet(detail)}'


def quiet(text: str) -> str:
    return f'<div class="rj-quiet">{escape(text)}</div>'


def summary(title: str, detail: str, excerpt: str) -> str:
    said = f'<div class="rj-excerpt">{escape(excerpt)}</div>'
    return f'<div class="rj-title">{escape(title)}</div>{said}{quiet(detail)}'


def banner(text: str, page: str | None = None) -> str:
    more = f" {link(page, {}, 'See why')}" if page else ""
    return f'<div class="rj-banner" role="alert">{escape(text)}{more}</div>'


def address(page: str, parameters: Mapping[str, str]) -> str:
    """It keeps the model version that is being shown."""
    model = {"model": st.query_params["model"]} if "model" in st.query_params else {}
    return f"{page}?{urlencode({**model, **parameters})}"


def link(page: str, parameters: Mapping[str, str], words: str) -> str:
    target = escape(address(page, parameters))
    return f'<a class="rj-link" href="{target}" target="_self">{escape(words)}</a>'


def outside_link(url: str, words: str) -> str:
    attributes = f'class="rj-link" href="{escape(url)}" target="_blank" rel="noreferrer"'
    return f"<a {attributes}>{escape(words)}</a>"


def figures(cards: Iterable[tuple[str, str, str, str]]) -> str:
    """Each card is a label, a value, a note and a colour."""
    drawn = (
        f'<div class="rj-figure" style="--colour: {colour}">{escape(label)}<b>{escape(value)}</b>'
        f'<span class="rj-quiet">{escape(note)}</span></div>'
        for label, value, note, colour in cards
    )
    return f'<div class="rj-figures">{"".join(drawn)}</div>'


def table(header: Sequence[str], rows: Iterable[Sequence[str | Link]], wraps: bool = False) -> str:
    """Unless it `wraps`, the first column takes the room that is left, on one line."""
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    for row in rows:
        cells = (link(*cell) if isinstance(cell, Link) else escape(cell) for cell in row)
        lines.append("".join(f"<td>{cell}</td>" for cell in cells))
    kind = "rj-wraps" if wraps else "rj-numbers"
    return f'<table class="rj-table {kind}">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'
