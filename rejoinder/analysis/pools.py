"""Lets samples of a frame be joined. A sample's pool is the rows that it was drawn from."""

import pandas as pd

from rejoinder.domain.fingerprints import fingerprint
from rejoinder.errors import RejoinderError

POOL = "drawn_from"
STANDARD_ERRORS = 3

_ROUNDING = 0.02  # of a chance, by a spreadsheet


def pool_name(rows: pd.DataFrame) -> str:
    return f"{len(rows)} rows {fingerprint(' '.join(sorted(map(str, rows.index)))):08x}"


def pooled(labels: pd.DataFrame, chances: pd.Series) -> pd.DataFrame:
    """Gives each label's `pool`, the `pool_labels` in all, and its `chance` over all the samples.

    A sheet that does not name its pool is known by its chance.
    """
    names = labels.get(POOL, pd.Series(index=labels.index)).astype("string").str.strip()
    pools = names.fillna(chances.astype(str)).to_numpy()
    sizes = pd.to_numeric(names.str.extract(r"^(\d+) rows")[0]).astype(float)
    weights = (1 / chances.where(chances > 0)).groupby(pools)
    times_drawn = (weights.transform("sum") / sizes).fillna(1).clip(lower=1)
    columns = {"pool": pools, "pool_labels": weights.transform("count")}
    return pd.DataFrame(columns | {"chance": chances * times_drawn})


def require_even_cover(labels: pd.DataFrame, rows: int) -> None:
    """Refuses pools that plainly hold some of these rows twice, and others once."""
    weights = 1 / labels["chance"]
    pools = labels.assign(weight=weights).groupby("pool")
    stand_for, here = pools["weight"].sum(), pools.size()
    variances = stand_for**2 * (1 / here - 1 / pools["pool_labels"].first())
    least = stand_for.sum() - STANDARD_ERRORS * variances.sum() ** 0.5
    # A row that two pools both gave is kept in only one of them.
    chance = here / stand_for
    lost = rows * (chance.sum() - chance)
    most = stand_for + lost + STANDARD_ERRORS * (variances + lost / chance) ** 0.5
    are_apart, are_whole = least <= rows * (1 + _ROUNDING), most.ge(rows * (1 - _ROUNDING)).all()
    if len(here) > 1 and not (are_apart or are_whole):
        raise RejoinderError(
            "These labels join samples of parts that overlap, so the rows in both would count "
            "twice. Give only the sample of all these rows, or samples of parts that share no row."
        )
