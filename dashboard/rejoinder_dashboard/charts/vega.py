"""What the charts share.

Altair would take longer to write a specification than a page takes to work out its figures. It also
names data by its hash, so that the browser would build a chart anew for each new comment.
"""

from typing import Any

import pandas as pd
import streamlit as st

Spec = dict[str, Any]

LINK = {"field": "url", "type": "nominal"}

_AXIS_ROOM = 40  # the same in every chart, so that stacked charts line up


def chart(rows: pd.DataFrame, height: int, *layers: Spec, **more_data: pd.DataFrame) -> Spec:
    return {
        "datasets": {"rows": rows, **more_data},
        "data": {"name": "rows"},
        "height": height,
        **(layers[0] if len(layers) == 1 else {"layer": list(layers)}),
    }


def layer(mark: Spec, only: str | None = None, **encoding: Any) -> Spec:
    """Draws a mark for each row, or for those of which the expression `only` holds."""
    return {"mark": mark, "encoding": encoding} | (
        {"transform": [{"filter": only}]} if only else {}
    )


def number(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", **options}


def category(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "nominal", **options}


def colours(field: str, by_value: dict[str, str], legend: Spec | None) -> Spec:
    scale = {"domain": list(by_value), "range": list(by_value.values())}
    return category(field, scale=scale, legend=legend and {"title": None, **legend})


def value_axis(form: str, ticks: int) -> Spec:
    extent = {"minExtent": _AXIS_ROOM, "maxExtent": _AXIS_ROOM}
    return {"title": None, "format": form, "tickCount": ticks, **extent}


def show(spec: Spec) -> None:
    st.vega_lite_chart(spec=spec, width="stretch")
