"""The only place where stored text enters a page. It is escaped, and never passed to Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from urllib.parse import urlencode

from rejoinder.stances import IRRELEVANT, Position, Stance
from rejoinder.tagset import TAGS
from rejoinder_dashboard.palette import STANCE_COLOURS, tag_colour
from rejoinder_dashboard.tree import Node

_DEEPEST_INDENT = 10
STANCE_LABELS = {
    "for": "For",
    "against": "Against",
    "other": "Mixed or unclear",
    "irrelevant": "Off the claim",
}
_PREMISE_LABELS = {"for": "Gives a reason for", "against": "Gives a reason against"}


def heading(title: str, detail: str) -> str:
    return (
        f'<h1 class="rj-heading">{escape(title)}</h1><div class="rj-quiet">{escape(detail)}</div>'
    )


def link(page: str, parameters: Mapping[str, str], words: str) -> str:
    address = escape(f"{page}?{urlencode(parameters)}")
    return f'<a class="rj-link" href="{address}" target="_self">{escape(words)}</a>'


def figures(cards: Iterable[tuple[str, str, str, str]]) -> str:
    """Each card is a label, a value, a note and a colour."""
    drawn = (
        f'<div class="rj-figure" style="--colour: {colour}">{escape(label)}<b>{escape(value)}</b>'
        f'<span class="rj-quiet">{escape(note)}</span></div>'
        for label, value, note, colour in cards
    )
    return f'<div class="rj-figures">{"".join(drawn)}</div>'


def thread_table(
    header: Sequence[str], rows: Iterable[tuple[Mapping[str, str], str, Sequence[str]]]
) -> str:
    """Each row is the thread page's URL parameters, the thread's title, then further cells."""
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    for parameters, title, cells in rows:
        first = link("thread", parameters, title)
        lines.append(f"<td>{first}</td>" + "".join(f"<td>{escape(cell)}</td>" for cell in cells))
    return f'<table class="rj-table">{"".join(f"<tr>{line}</tr>" for line in lines)}</table>'


def reply_tree(nodes: Iterable[Node], place: Mapping[str, str]) -> str:
    """`place` holds the URL parameters that lead back here."""
    return "".join(_post(node, place) for node in nodes)


def _post(node: Node, place: Mapping[str, str]) -> str:
    rails = '<div class="rj-rail"></div>' * min(node.level, _DEEPEST_INDENT)
    byline = [node.speaker, f"{node.created_at:%d %b %Y, %H:%M} UTC", *node.notes]
    if node.level > _DEEPEST_INDENT:
        byline.append(f"{node.level:,} levels deep")
    body = '<i class="rj-quiet">Deleted</i>' if node.body is None else escape(node.body)
    tags = "".join(_tag(*tag) for tag in sorted(node.tags.items(), key=lambda tag: -tag[1]))
    if node.position and node.position != IRRELEVANT:
        tags = position_chips(node.position) + tags
    structure = ""
    if node.comment_id and node.body:
        structure = " · " + link("comment", {**place, "comment": node.comment_id}, "structure")
    return (
        f'<div class="rj-row">{rails}<div class="rj-post"><div class="rj-byline rj-quiet">'
        f"<span>{escape(' · '.join(byline))}{structure}</span>{_meter(node.responsiveness)}</div>"
        f'<div class="rj-body">{body}</div>{tags}</div></div>'
    )


def _meter(score: float | None) -> str:
    if score is None:
        return ""
    meter = f'<span class="rj-meter" style="--share: {score:.0%}"></span>'
    return f"<span>Responsiveness{meter}{score:.2f}</span>"


def _tag(name: str, probability: float) -> str:
    hint = f"{TAGS[name].definition} ({name}, probability {probability:.2f})"
    return _chip("tag", TAGS[name].label, hint, tag_colour(name))


def position_chips(position: Position) -> str:
    chips = stance_chip(position.stance)
    if label := _PREMISE_LABELS.get(position.premise):
        chips += _chip("stance", label, "Premise", STANCE_COLOURS[position.premise])
    return chips


def stance_chip(stance: Stance) -> str:
    return _chip("stance", STANCE_LABELS[stance], "Stance on the title", STANCE_COLOURS[stance])


def _chip(kind: str, label: str, hint: str, colour: str) -> str:
    attributes = f'class="rj-{kind}" style="--colour: {colour}" title="{escape(hint)}"'
    return f"<span {attributes}>{escape(label)}</span>"
