import pandas as pd
import pytest

import rejoinder
from rejoinder import RejoinderError, comparison, estimates, trends


def rollup(day, hostile):
    hour = pd.Timestamp("2024-03-01", tz="UTC") + pd.Timedelta(days=day)
    threads = [f"{day}-{n}" for n in range(25)]
    return pd.DataFrame({"thread_id": threads, "hour": hour, "comments": 10, "hostile": hostile})


def drawn(chart):
    """The rows of a chart's first layer, after Altair has checked it against Vega-Lite's schema."""
    spec = chart.to_dict()
    assert "Uncorrected" in spec["title"]["subtitle"][0]
    return spec["datasets"][spec["layer"][0].get("data", spec.get("data"))["name"]]


def test_trends_estimates_and_comparisons_are_charted_with_their_intervals():
    first, second = rollup(0, 1), rollup(2, 3)
    trend = trends.trend(pd.concat([first, second], ignore_index=True), "hostile", "day")
    points = drawn(rejoinder.chart(trend))
    assert [(p["value"], p["stretch"]) for p in points] == [(0.1, 0), (0.3, 1)]
    assert len(drawn(rejoinder.chart({"town": trend, "field": trend}))) == 4

    (point,) = drawn(rejoinder.chart(comparison.compare(first, second, "hostile")))
    assert point["low"] < point["value"] == pytest.approx(0.2)
    named = {
        "before": estimates.estimate(first, "hostile"),
        "few": estimates.estimate(second[:3], "hostile"),
    }
    assert [p["low"] is None for p in drawn(rejoinder.chart(named))] == [False, True]
    with pytest.raises(RejoinderError, match="cannot be charted"):
        rejoinder.chart(first)
