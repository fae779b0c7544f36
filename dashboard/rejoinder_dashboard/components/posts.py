"""Posts as HTML. As in `markup`, all stored text is escaped."""

import re
from collections.abc import Iterable, Mapping
from html import escape

from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.alerts import label
from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.stance import IRRELEVANT, Position, Stance
from rejoinder.domain.tags import TAGS
from rejoinder.wording import when
from rejoinder_dashboard.components.markup import link
from rejoinder_dashboard.components.responsiveness import reasons
from rejoinder_dashboard.components.tree import Node
from rejoinder_dashboard.palette import (
    COLOURS,
    HEATING_UP,
    STANCE_COLOURS,
    STANCE_LABELS,
    tag_colour,
)

_DEEPEST_INDENT = 10
_QUOTE = re.compile(r"^&gt;(?!!) ?(.+)\n*", re.MULTILINE)
_PREMISE_LABELS = {"for": "Gives a reason for", "against": "Gives a reason against"}


def draw(
    nodes: Iterable[Node],
    card: ModelCard,
    in_context: bool = True,
    flags: Mapping[str, str] | None = None,
) -> str:
    """`flags` has words to put above some of the comments, by id."""
    return "".join(
        _post(n, card, in_context, (flags or {}).get(n.place.get("comment", ""))) for n in nodes
    )


def unlabelled(speaker: str, text: str) -> str:
    byline = f'<div class="rj-quiet">{escape(speaker)}</div>'
    return f'<div class="rj-post">{byline}<div class="rj-body">{_body(text)}</div></div>'


def _post(node: Node, card: ModelCard, in_context: bool, flag: str | None) -> str:
    rails = '<div class="rj-rail"></div>' * min(node.level, _DEEPEST_INDENT)
    byline = [
        escape(node.speaker),
        when(node.created_at),
        *map(escape, node.notes),
    ]
    if node.level > _DEEPEST_INDENT:
        byline.append(f"{node.level:,} levels deep")
    if not in_context:
        byline.append(link("thread", node.place, "in its branch"))
    if "comment" in node.place and node.body:
        byline.append(link("comment", node.place, "structure"))
    gone = f'<i class="rj-quiet">{"Removed" if node.is_removed else "Deleted"}</i>'
    body = gone if node.body is None else _body(node.body)
    chips = "".join(_tag(*tag) for tag in sorted(node.tags.items(), key=lambda tag: -tag[1]))
    if node.position and node.position != IRRELEVANT:
        chips = position_chips(node.position) + chips
    if node.abuse:
        chips = alert_chip(node.abuse) + chips
    flagged = f'<div class="rj-flag">{escape(flag)}</div>' if flag else ""
    return (
        f'<div class="rj-row">{rails}<div class="rj-post">{flagged}<div class="rj-byline rj-quiet">'
        f"<span>{' · '.join(byline)}</span>{_score(node, card)}</div>"
        f'<div class="rj-body">{body}</div>{chips}</div></div>'
    )


def _body(markdown: str) -> str:
    """As it was typed, except that quotes look like quotes."""
    return _QUOTE.sub(r'<span class="rj-quote">\1</span>', escape(markdown))


def _score(node: Node, card: ModelCard) -> str:
    if node.responsiveness is None:
        return ""
    score = f"Responsiveness{_meter(node.responsiveness)}"
    if node.factors is None:
        return f"<span>{score}</span>"
    rows = "".join(
        f"<span>{factor}</span><span>{_meter(value)}</span><span>{escape(words)}</span>"
        for factor, value, words in reasons(node.factors, node.tags, card.move_weights)
    )
    summary = f'<summary title="The product of three factors. Click to see them.">{score}</summary>'
    return f'<details class="rj-score">{summary}<div class="rj-factors">{rows}</div></details>'


def _meter(value: float) -> str:
    return f'<span class="rj-meter" style="--share: {value:.0%}"></span>{value:.2f}'


def alert_chip(abuse: AbuseKind | None) -> str:
    """Names an abuse flag, or without one the forecast."""
    if abuse:
        return _chip("kind", label(abuse), "A model's reading, which can be wrong", COLOURS[abuse])
    return _chip("kind", label(None), "A forecast of a quarrel", HEATING_UP)


def _tag(name: str, probability: float) -> str:
    hint = f"{TAGS[name].definition} ({name}, probability {probability:.2f})"
    return _chip("tag", TAGS[name].label, hint, tag_colour(name))


def position_chips(position: Position) -> str:
    chips = stance_chip(position.stance)
    if words := _PREMISE_LABELS.get(position.premise):
        chips += _chip("stance", words, "Premise", STANCE_COLOURS[position.premise])
    return chips


def stance_chip(stance: Stance) -> str:
    return _chip("stance", STANCE_LABELS[stance], "Stance on the title", STANCE_COLOURS[stance])


def _chip(kind: str, words: str, hint: str, colour: str) -> str:
    attributes = f'class="rj-{kind}" style="--colour: {colour}" title="{escape(hint)}"'
    return f"<span {attributes}>{escape(words)}</span>"
