from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from rejoinder import trends
from rejoinder.store.schema import ROLLUP_COUNTS, SCORE_UNITS
from tests.invented import START


def cell(thread, comments, score=0.5, *, day=0, hour=0, band=0, hostile=0):
    return dict.fromkeys(ROLLUP_COUNTS, 0) | {
        "thread_id": str(thread),
        "hour": START + timedelta(days=int(day), hours=hour),
        "comments": comments,
        "hostile": hostile,
        f"scored_{band}": comments,
        f"score_units_{band}": round(comments * score * SCORE_UNITS),
    }


def daily(cells, measure="responsiveness"):
    return trends.trend(pd.DataFrame(cells), measure, "day")


def test_a_thread_counts_once_in_a_bucket_and_comments_weigh_equally():
    (point,) = daily([cell("a", 1, 1.0), cell("a", 2, 0.5, hour=1), cell("b", 1, 0.0)]).to_dict(
        "records"
    )
    assert (point["value"], point["comments"], point["threads"]) == (0.5, 4, 2)
    assert point["effective_threads"] == pytest.approx(16 / 10)


def test_an_interval_needs_twenty_effective_threads():
    twenty = [cell(n, 3, n / 20) for n in range(20)]
    assert daily(twenty)["low"].notna().all()
    assert daily(twenty[:19])["low"].isna().all()
    assert daily([*twenty, cell("megathread", 200)])["low"].isna().all()


def test_a_gap_is_left_out_and_breaks_the_line():
    points = daily([cell("a", 1, day=day) for day in (0, 1, 5)])
    assert list(points["start"].dt.day) == [1, 2, 6]
    assert list(points["stretch"]) == [0, 0, 1]


def test_a_change_in_length_alone_moves_the_raw_line_but_not_the_standardised():
    mix = [(0, 9, 1), (1, 1, 9)]
    cells = [
        row
        for day, short, long in mix
        for row in (cell("a", short, 0.2, day=day), cell("b", long, 0.8, day=day, band=5))
    ]
    assert list(daily(cells)["value"]) == pytest.approx([0.26, 0.74])
    assert list(daily(cells, "standardised")["value"]) == pytest.approx([0.5, 0.5])


def test_a_share_of_none_still_has_an_upper_bound():
    (point,) = daily([cell(n, 2) for n in range(25)], "hostile").to_dict("records")
    assert point["low"] == pytest.approx(0)
    assert 0.1 < point["high"] < 0.2


@pytest.mark.parametrize(("measure", "truth"), [("responsiveness", 0.7), ("hostile", 0.1)])
def test_intervals_cover_the_truth_when_threads_differ(measure, truth):
    rng = np.random.default_rng(0)
    cells = []
    for day, thread in np.ndindex(500, 45):
        size = rng.geometric(0.1)
        score = rng.beta(7, 3, size).mean() / 2 + rng.beta(7, 3) / 2
        cells.append(cell(thread, size, score, day=day, hostile=rng.binomial(size, rng.beta(1, 9))))
    points = daily(cells, measure).dropna()
    assert len(points) > 400
    assert 0.93 <= ((points["low"] <= truth) & (truth <= points["high"])).mean() <= 0.985


def test_the_width_is_the_narrowest_that_supports_intervals():
    def width(days, threads_a_day):
        pairs = np.ndindex(days, threads_a_day)
        return trends.choose_width(
            pd.DataFrame(cell((d, n), 2, day=d, hour=n % 10) for d, n in pairs)
        )

    assert [width(3, 300), width(4, 25), width(60, 4), width(1, 1)] == [
        "hour",
        "day",
        "week",
        "hour",
    ]


def test_the_pulls_of_a_buckets_threads_add_up_to_its_distance_from_the_mean():
    rollup = pd.DataFrame(
        [cell("calm", 6, 0.8), cell("row", 3, 0.1, day=1), cell("chat", 1, 0.9, day=1)]
    )
    movers = trends.movers(rollup, "responsiveness", "day")
    assert movers["thread_id"][0] == "row"
    assert list(movers.groupby("start")["pull"].sum()) == pytest.approx([0.8 - 0.6, 0.3 - 0.6])


def test_a_fetched_ancestor_from_long_ago_does_not_squeeze_the_chart():
    recent = [cell((hour, n), 2, hour=hour) for hour, n in np.ndindex(12, 25)]
    shown = trends.without_stragglers(pd.DataFrame([cell("old", 1, day=-150), *recent]))
    assert (len(shown), trends.choose_width(shown)) == (300, "hour")
    steady = pd.DataFrame(cell(day, 2, day=day) for day in range(400))
    assert len(trends.without_stragglers(steady)) == 400
