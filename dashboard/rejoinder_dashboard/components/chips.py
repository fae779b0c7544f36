"""A result in a word or two: a tag, a stance, a kind of alert or a community's condition."""

from html import escape

from rejoinder.analysis.diagnosis import Condition, in_words
from rejoinder.domain.abuse import ABUSE_KINDS, AbuseKind
from rejoinder.domain.alerts import label
from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.stance import Position, Stance
from rejoinder.domain.tags import SIGNALS, TAGS
from rejoinder.search import ABUSE
from rejoinder.store.health import SubredditStatus
from rejoinder.trends import RESPONSIVENESS, STANDARDISED
from rejoinder_dashboard.palette import (
    COLOURS,
    HEATING_UP,
    STANCE_COLOURS,
    STANCE_LABELS,
    colour_of,
)

MEASURES = {RESPONSIVENESS: "Responsiveness", ABUSE: "Abuse"} | {s.name: s.label for s in SIGNALS}
_LABELS = MEASURES | {kind: label(kind) for kind in ABUSE_KINDS}
_LABELS[STANDARDISED] = "Responsiveness at equal length"
BROKEN = (Condition.STALE, Condition.FAILING, Condition.STOPPED)
_WELL = (Condition.ACTIVE, Condition.QUIET)
_PREMISE_LABELS = {"for": "Gives a reason for", "against": "Gives a reason against"}


def spell(card: ModelCard, name: str) -> str:
    """Names a tag or a measure in plain words, marked if the model is weak at it."""
    words = f"{TAGS[name].label} ({name})" if name in TAGS else _LABELS[name]
    return words + " ⚠ weak" * card.is_weak(name)


def number_format(measure: str) -> str:
    return {RESPONSIVENESS: ".2f", ABUSE: ".1%"}.get(measure, ".0%")


def alert_chip(abuse: AbuseKind | None) -> str:
    """Names an abuse flag, or without one the forecast."""
    if abuse:
        return _chip("kind", label(abuse), "A model's reading, which can be wrong", COLOURS[abuse])
    return _chip("kind", label(None), "A forecast of a quarrel", HEATING_UP)


def tag_chip(name: str, probability: float) -> str:
    hint = f"{TAGS[name].definition} ({name}, probability {probability:.2f})"
    return _chip("tag", TAGS[name].label, hint, colour_of(name))


def position_chips(position: Position) -> str:
    chips = stance_chip(position.stance)
    if words := _PREMISE_LABELS.get(position.premise):
        chips += _chip("stance", words, "Premise", STANCE_COLOURS[position.premise])
    return chips


def stance_chip(stance: Stance) -> str:
    return _chip("stance", STANCE_LABELS[stance], "Stance on the title", STANCE_COLOURS[stance])


def condition(community: SubredditStatus, found: Condition) -> str:
    kind = " rj-well" * (found in _WELL) + " rj-broken" * (found in BROKEN)
    return f'<span class="rj-state{kind}">{escape(in_words(community, found))}</span>'


def _chip(kind: str, words: str, hint: str, colour: str) -> str:
    attributes = f'class="rj-{kind}" style="--colour: {colour}" title="{escape(hint)}"'
    return f"<span {attributes}>{escape(words)}</span>"
