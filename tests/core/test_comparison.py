import json
import re

import numpy as np
import pandas as pd
import pytest

from rejoinder.comparison import compare
from rejoinder.errors import RejoinderError
from tests.invented import AsWritten, comment, feed, submission
from tests.simulated_threads import coverage


@pytest.mark.parametrize("measure", ["hostile", "responsiveness"])
@pytest.mark.parametrize("shared", [False, True], ids=["two subreddits", "threads in both periods"])
def test_intervals_cover_the_true_difference_among_megathreads(measure, shared):
    covered, given = coverage(measure, threads=400, shared=shared, runs=150)
    assert 0.3 < given < 1  # a megathread sometimes leaves too few effective threads
    assert 0.9 <= covered <= 0.995


def rollup(hour, hostile, seconds=3600):
    threads = [str(n) for n in range(len(hostile))]
    period = {"hour": pd.Timestamp("2024-03-01", tz="UTC") + pd.Timedelta(hours=hour)}
    counts = {"comments": 100, "hostile": hostile}
    return pd.DataFrame({"thread_id": threads, **period, "seconds": seconds, **counts})


def test_threads_that_run_through_both_periods_are_paired():
    levels = np.arange(25) * 3
    paired = compare(rollup(1, levels), rollup(2, levels + 5), "hostile")
    apart = compare(
        rollup(1, levels), rollup(2, levels + 5).assign(thread_id=[*range(25)]), "hostile"
    )
    assert paired.difference == pytest.approx(0.05)
    assert apart.low < 0 < paired.low


def test_few_threads_get_no_interval_and_overlap_is_refused():
    assert compare(rollup(1, [1] * 19), rollup(2, [9] * 40), "hostile").low is None
    with pytest.raises(RejoinderError, match="share comments"):
        compare(rollup(1, [1]), rollup(1, [1]), "hostile")


def test_periods_may_meet_inside_an_hour_and_not_overlap_there():
    later = rollup(1.5, [3], seconds=1800)
    assert compare(later, rollup(1, [1], 1800), "hostile").difference == pytest.approx(-0.02)
    with pytest.raises(RejoinderError, match="share comments"):
        compare(later, rollup(1, [1], 1801), "hostile")


def test_the_command_gives_the_difference_between_periods_or_says_what_it_lacks(db, run):
    posts = []
    for n in range(25):
        posts += [submission(f"t{n}"), comment(f"a{n}", thread=f"t{n}", body="0.8 Answer")]
        posts += [comment(f"b{n}", thread=f"t{n}", body="0.5 Sarcasm", minute=24 * 60)]
    feed(db, [*posts, comment("x", body="0.1 BAD", subreddit="Field")], tagger=AsWritten())
    options = ["--split", "2024-03-02", "--measure", "responsiveness", "--measure", "sarcasm"]
    found = json.loads(run("compare", "town", *options, "--db", db, "--json").out)["comparisons"]
    assert [each["difference"] for each in found] == pytest.approx([-0.3, 1])
    assert 0.8 < found[1]["low"] < 1
    table = run("compare", "town", *options, "--db", db).out
    assert re.search(r"responsiveness +0.800 +0.500 +-0.300 +-0.300 to -0.300", table)
    assert re.search(r"Sarcasm +0.0% +100.0% +\+100.0% +\+8\d.\d% to \+100.0%", table)
    assert "needs 20 effective threads" in run("compare", "town", "field", "--db", db).out
    assert "Give either" in run("compare", "town", "--db", db).error
    assert "no tagged comment" in run("compare", "town", "--split", "2020-01-01", "--db", db).error
