"""Small pieces of HTML. Stored text is escaped on its way in, and never given to `st.markdown`."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple


class Link(NamedTuple):
    url: str  # of one of our pages
    words: str


class Drawn(NamedTuple):
    html: str  # made by a component, and so safe


class Figure(NamedTuple):
    label: str
    value: str
    note: str
    url: str | None = None
    colour: str | None = None  # of its line in the charts


Cell = str | Link | Drawn


def link(url: str, words: str, is_current: bool = False) -> str:
    return around(url, escape(words), is_current=is_current)


def around(url: str, html: str, kind: str = "", is_current: bool = False) -> str:
    """Makes drawn HTML a link to one of our pages."""
    current = ' aria-current="page"' * is_current
    return f'<a class="rj-link {kind}" href="{escape(url)}"{current}>{html}</a>'


def outside_link(url: str, words: str) -> str:
    attributes = f'class="rj-link" href="{escape(url)}" target="_blank" rel="noreferrer"'
    return f"<a {attributes}>{escape(words)} ↗</a>"


def cell(content: Cell) -> str:
    if isinstance(content, Link):
        return link(*content)
    return content.html if isinstance(content, Drawn) else escape(content)


def image(svg: str, words: str) -> str:
    """Streamlit strips SVG from HTML, though not an image of it."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img src="{source}" alt="{escape(words)}">'


def menu(logo: str, links: Iterable[Link], current: Link) -> str:
    home = around("overview", image(logo, "Rejoinder"), "rj-logo")
    entries = "".join(link(*each, each == current) for each in links)
    return f'<header class="rj-menu">{home}<nav>{entries}</nav></header>'


def tabs(links: Iterable[Link], current: Link | None) -> str:
    return f'<nav class="rj-tabs">{"".join(link(*each, each == current) for each in links)}</nav>'


def heading(title: str, *details: Cell) -> str:
    return f'<h1 class="rj-heading">{escape(title)}</h1>{quiet(*details)}'


def subheading(title: str, *details: Cell) -> str:
    return f'<div class="rj-subheading"><h2>{escape(title)}</h2>{quiet(*details)}</div>'


def quiet(*parts: Cell) -> str:
    return f'<div class="rj-quiet">{" · ".join(cell(part) for part in parts if part)}</div>'


def quotation(text: str) -> str:
    return f'<p class="rj-quotation">{escape(text)}</p>'


def banner(text: str, *links: Link) -> str:
    said = " ".join([escape(text), *map(cell, links)])
    return f'<div class="rj-banner" role="alert">{said}</div>'


def note(title: str, text: str, steps: Sequence[Cell] = ()) -> str:
    listed = "".join(f"<li>{cell(step)}</li>" for step in steps)
    return f'<div class="rj-note"><b>{escape(title)}</b> {escape(text)}<ul>{listed}</ul></div>'


def empty(text: str, *links: Link) -> str:
    """Stands where a list has nothing to show."""
    return f'<div class="rj-empty">{" ".join([escape(text), *map(cell, links)])}</div>'


def pager(place: str, links: Iterable[Link]) -> str:
    return f'<nav class="rj-pager"><b>{escape(place)}</b>{"".join(map(cell, links))}</nav>'


def command(line: str) -> str:
    return f'<div class="rj-command">The same in a terminal: <code>{escape(line)}</code></div>'


def figures(cards: Iterable[Figure]) -> str:
    def draw(card: Figure) -> str:
        key = f'<i style="background: {card.colour}"></i>' if card.colour else ""
        inside = f"{key}{escape(card.label)}<b>{escape(card.value)}</b>{quiet(card.note)}"
        if card.url:
            return around(card.url, inside, "rj-figure")
        return f'<div class="rj-figure">{inside}</div>'

    return f'<div class="rj-figures">{"".join(map(draw, cards))}</div>'


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], wraps: bool = False) -> str:
    """Unless it `wraps`, the first column takes the room that is left. A phone stacks each row."""
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    for row in rows:
        cells = zip(header, row, strict=True)
        lines.append("".join(f'<td data-label="{escape(n)}">{cell(c)}</td>' for n, c in cells))
    kind = "rj-wraps" if wraps else "rj-numbers"
    return f'<table class="rj-table {kind}">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'
