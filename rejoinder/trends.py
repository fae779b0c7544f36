"""Trends and their intervals, computed from the rollup.

Comments in one thread are alike, so the thread is the unit of evidence.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rejoinder.domain.scores import LENGTH_BANDS
from rejoinder.domain.tags import SIGNALS, TAGS
from rejoinder.errors import RejoinderError
from rejoinder.search import ABUSE_MEASURES
from rejoinder.store.schema import SCORE_UNITS

RESPONSIVENESS = "responsiveness"
STANDARDISED = "standardised"

# Below this, intervals clustered by thread cover far less often than they claim.
MIN_EFFECTIVE_THREADS = 20

# Bucket widths, narrowest first, as pandas spells them.
WIDTHS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}

_MOST_BUCKETS = 120
_FEWEST_BUCKETS = 3
_STRAGGLER_SHARE = 0.05
_SCORED = [f"scored_{band}" for band in range(len(LENGTH_BANDS))]
_SCORE_UNITS = [f"score_units_{band}" for band in range(len(LENGTH_BANDS))]


def choose_width(rollup: pd.DataFrame) -> str:
    """The narrowest width at which most comments get an interval.

    Where none does, the widest that still gives a few points.
    """
    drawable = [width for width in WIDTHS if _span(rollup, width) <= _MOST_BUCKETS] or ["year"]
    usable = [w for w in drawable if _buckets(rollup, w).nunique() >= _FEWEST_BUCKETS]
    for width in usable or drawable:
        points = trend(rollup, SIGNALS[0].name, width)
        if points["comments"][points["low"].notna()].sum() >= points["comments"].sum() / 2:
            return width
    return usable[-1] if usable else drawable[0]


def without_stragglers(rollup: pd.DataFrame) -> pd.DataFrame:
    """Leaves out a few comments from long before the rest, which would squeeze all into a point.

    Live collection fetches such comments whenever someone replies in an old thread.
    """
    share = rollup.groupby("hour")["comments"].sum().cumsum() / rollup["comments"].sum()
    first, bulk, last = share.index[0], share.index[share > _STRAGGLER_SHARE][0], share.index[-1]
    span = max(last - bulk, pd.Timedelta(hours=1))
    return rollup[rollup["hour"] >= bulk - span] if bulk - first > 3 * span else rollup


def trend(rollup: pd.DataFrame, measure: str, width: str) -> pd.DataFrame:
    """A row for each bucket that has data; an empty bucket is left out, never zero.

    `measure` is "responsiveness", "standardised", a signal, a tag, "abuse" or a kind of abuse.
    `low` and `high` bound a 95% interval, and are null where too few threads support one. Buckets
    that follow each other without a gap share a `stretch`.
    """
    points = _dated(summarise(_by_thread(rollup, measure, _buckets(rollup, width)), measure), width)
    points.attrs["measure"] = measure  # for a chart's axis
    return points


def _dated(points: pd.DataFrame, width: str) -> pd.DataFrame:
    periods = pd.PeriodIndex(points.index, freq=WIDTHS[width])
    ordinals = pd.Series([period.ordinal for period in periods], dtype=int)
    return points.reset_index(drop=True).assign(
        start=periods.start_time.tz_localize("UTC"),
        end=(periods + 1).start_time.tz_localize("UTC"),
        stretch=(ordinals.diff() > 1).cumsum(),
    )


def counts(posts: pd.DataFrame, width: str) -> pd.DataFrame:
    """How many of these posts, and of their threads, each bucket has by `created_at`."""
    threads = posts["thread_id"].groupby(_buckets(posts.assign(hour=posts["created_at"]), width))
    return _dated(pd.DataFrame({"comments": threads.size(), "threads": threads.nunique()}), width)


def overall(rollup: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The whole rollup as one bucket: one row, or none where no comment counts."""
    return summarise(_by_thread(rollup, measure, pd.Series(0, rollup.index)), measure)


def movers(rollup: pd.DataFrame, measure: str, width: str) -> pd.DataFrame:
    """How far each thread pulled its bucket from the rollup's mean, the strongest first.

    The pulls in a bucket add up to that bucket's distance from the mean.
    """
    threads = _by_thread(rollup, measure, _buckets(rollup, width))
    usual = threads["total"].sum() / max(threads["comments"].sum(), 1)
    in_bucket = threads.groupby("bucket")["comments"].transform("sum")
    starts = pd.PeriodIndex(threads["bucket"], freq=WIDTHS[width]).start_time
    pulls = threads[["thread_id", "comments"]].assign(
        start=starts.tz_localize("UTC"),
        value=threads["total"] / threads["comments"],
        pull=(threads["total"] - threads["comments"] * usual) / in_bucket,
    )
    return pulls.sort_values("pull", key=abs, ascending=False, ignore_index=True)


def is_share(measure: str) -> bool:
    """Says whether a measure is a share of the comments, as against a mean score."""
    return measure not in (RESPONSIVENESS, STANDARDISED)


def summarise(threads: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Gives each `bucket`'s value and interval, from its threads' `comments` and `total`."""
    bucket = threads["bucket"]
    in_bucket = threads.groupby("bucket")[["comments", "total"]].transform("sum")
    mean = in_bucket["total"] / in_bucket["comments"]
    # The jackknife: how far the mean moves when a thread is left out.
    others = (in_bucket["comments"] - threads["comments"]).replace(0, np.nan)
    shift = (threads["total"] - threads["comments"] * mean) / others

    comments = threads["comments"].groupby(bucket).sum()
    value = mean.groupby(bucket).first().clip(0, 1)
    effective = comments**2 / (threads["comments"] ** 2).groupby(bucket).sum()
    variance = (shift**2).groupby(bucket).sum()
    if is_share(measure):
        # A share is never known better than from independent comments.
        variance = variance.clip(lower=value * (1 - value) / comments)
    low, high = wilson(value, variance, effective)
    is_supported = effective >= MIN_EFFECTIVE_THREADS
    return pd.DataFrame(
        {
            "value": value,
            "low": low.where(is_supported),
            "high": high.where(is_supported),
            "comments": comments,
            "threads": bucket.groupby(bucket).size(),
            "effective_threads": effective,
        }
    )


def contributions(rollup: pd.DataFrame, measure: str) -> tuple[pd.Series, pd.Series]:
    """For each row, how many comments count toward the measure, and their sum."""
    if measure in TAGS:
        return rollup["comments"], rollup[f"tag_{measure}"]
    if measure in (signal.name for signal in SIGNALS):
        return rollup["comments"], rollup[measure]
    if measure in ABUSE_MEASURES:
        return rollup["abuse_checked"], rollup[list(ABUSE_MEASURES[measure])].sum(axis=1)
    if measure not in (RESPONSIVENESS, STANDARDISED):
        raise RejoinderError(
            f"{measure!r} is not a measure. "
            "Give responsiveness, standardised, abuse, a kind of abuse, a signal or a tag."
        )
    counts = rollup[_SCORED].to_numpy(float)  # [rows, bands]
    sums = rollup[_SCORE_UNITS].to_numpy(float) / SCORE_UNITS
    totals = sums.sum(1)
    if measure == STANDARDISED:
        # Take away what a comment's length alone would earn here, and put back the overall mean.
        usual_by_band = sums.sum(0) / counts.sum(0).clip(min=1)
        totals += counts @ (sums.sum() / max(counts.sum(), 1) - usual_by_band)
    return pd.Series(counts.sum(1).astype(int), rollup.index), pd.Series(totals, rollup.index)


def _buckets(rollup: pd.DataFrame, width: str) -> pd.Series:
    if width not in WIDTHS:
        raise RejoinderError(f"{width!r} is not a width. Give one of {', '.join(WIDTHS)}.")
    return pd.to_datetime(rollup["hour"], utc=True).dt.tz_localize(None).dt.to_period(WIDTHS[width])


def _span(rollup: pd.DataFrame, width: str) -> int:
    buckets = _buckets(rollup, width)
    return int(buckets.max().ordinal - buckets.min().ordinal + 1) if len(buckets) else 0


def _by_thread(rollup: pd.DataFrame, measure: str, buckets: pd.Series) -> pd.DataFrame:
    comments, total = contributions(rollup, measure)
    rows = rollup[["thread_id"]].assign(bucket=buckets, comments=comments, total=total)
    rows = rows[rows["comments"] > 0].astype({"comments": int, "total": float})
    return rows.groupby(["bucket", "thread_id"], as_index=False).sum()


def wilson(
    mean: pd.Series, variance: pd.Series, effective: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """Wilson's interval at the sample size that this variance implies, so it stays in 0 to 1."""
    spread = mean * (1 - mean)
    # A share of none or all shows no variance: assume that each thread speaks as one.
    size = (spread / variance.clip(lower=1e-12)).where(spread > 0, effective)
    k = stdtrit((effective - 1).clip(lower=1), 0.975) ** 2 / size
    centre = (mean + k / 2) / (1 + k)
    reach = (k * spread + k**2 / 4) ** 0.5 / (1 + k)
    return (centre - reach).clip(lower=0), (centre + reach).clip(upper=1)
