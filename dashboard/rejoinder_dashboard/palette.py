"""Okabe and Ito's colours, which colour-blind readers can tell apart, and a red for abuse alone.

Responsiveness is blue whatever its value: a low score is not danger.
"""

from rejoinder.domain.tags import SIGNALS
from rejoinder.search import ABUSE_MEASURES
from rejoinder.trends import RESPONSIVENESS, STANDARDISED

NEUTRAL = "#8492a0"
PALE = "#b9c2cb"
HEATING_UP = "#e69f00"
COLOURS = {
    RESPONSIVENESS: "#1584c4",
    STANDARDISED: "#1584c4",
    "hostile": "#d55e00",
    "warmth": "#e69f00",
    "convergence": "#009e73",
    "squabbling": "#cc79a7",
} | dict.fromkeys(ABUSE_MEASURES, "#c1272d")
STANCE_LABELS = {
    "for": "For",
    "against": "Against",
    "other": "Mixed or unclear",
    "irrelevant": "Off the claim",
}
STANCE_COLOURS = {"for": "#0072b2", "against": "#e69f00", "other": NEUTRAL, "irrelevant": PALE}


def colour_of(name: str) -> str:
    """Gives a measure's colour. A tag has that of its signal."""
    signals = (COLOURS[signal.name] for signal in SIGNALS if name in signal.tags)
    return COLOURS.get(name) or next(signals, NEUTRAL)
