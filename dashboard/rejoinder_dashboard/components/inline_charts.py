"""Charts the size of a word, for tables and cards."""

import pandas as pd

from rejoinder_dashboard.components import markup
from rejoinder_dashboard.components.markup import Drawn

_WIDTH, _HEIGHT, _MARGIN = 120, 34, 4
_THINNEST = 0.25


def sparkline(points: pd.DataFrame, colour: str, least_range: float) -> str:
    """Draws a trend. A gap is a break, and `least_range` keeps noise from looking like news."""
    if points.empty:
        return ""
    # A bucket that has only just begun would swing the line on a handful of comments.
    points = points[points["comments"] >= points["comments"].median() * _THINNEST]
    starts, values = points["start"], points["value"]
    span = max(starts.max() - starts.min(), pd.Timedelta(hours=1))
    reach = max(values.max() - values.min(), least_range)
    low = max((values.max() + values.min() - reach) / 2, 0)
    placed = points.assign(
        x=_MARGIN + (starts - starts.min()) / span * (_WIDTH - 2 * _MARGIN),
        y=_HEIGHT - _MARGIN - (values - low) / reach * (_HEIGHT - 2 * _MARGIN),
    )
    path = ""
    for _, stretch in placed.groupby("stretch"):
        steps = " ".join(f"{x:.1f},{y:.1f}" for x, y in stretch[["x", "y"]].to_numpy())
        path += f"M{steps}h0"  # so that a lone point shows
    last = placed.iloc[-1]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}">'
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2" stroke-linecap="round" '
        f'stroke-linejoin="round"/><circle cx="{last["x"]:.1f}" cy="{last["y"]:.1f}" r="3" '
        f'fill="{colour}"/></svg>'
    )
    return markup.image(svg, "Its trend")


def interval(
    value: float | None, low: float | None, high: float | None, reach: float, colour: str
) -> Drawn:
    """Draws a difference on an axis from -`reach` to `reach`. It is hollow without an interval."""

    def place(at: float) -> str:
        return f"{0.5 + at / reach / 2:.1%}"

    if value is None:
        return Drawn("")
    marks = f'<i style="left: {place(value)}" class="rj-hollow"></i>'
    if low is not None and high is not None:
        marks = f'<span style="left: {place(low)}; right: {place(-high)}"></span>'
        marks += f'<i style="left: {place(value)}"></i>'
    return Drawn(f'<div class="rj-interval" style="--colour: {colour}">{marks}</div>')
