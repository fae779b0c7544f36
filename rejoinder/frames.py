"""Samples and estimates on the rows that `annotate` gives, with no store."""

import re

import numpy as np
import pandas as pd

from rejoinder.analysis.evidence import Evidence, by_thread
from rejoinder.analysis.pools import POOL, STANDARD_ERRORS, pool_name, pooled, require_even_cover
from rejoinder.analysis.row_keys import ROW_KEY, require_unique_index, row_keys, with_places
from rejoinder.domain.columns import ANNOTATIONS, LEARNED, THREAD_KEY, UNTAGGED
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.search import ABUSE_MEASURES, tags_named
from rejoinder.spreadsheets import YES_OR_NO

CHANCE = "chance"

_SHEET_ROW = "_sheet_row"


def draw_sample(frame: pd.DataFrame, size: int, seed: int | None, prefix: str) -> pd.DataFrame:
    """Draws tagged rows with equal chances, and gives them without any model's results."""
    require_unique_index(frame)
    if taken := [name for name in (CHANCE, POOL, ROW_KEY) if name in frame]:
        raise RejoinderError(f"The frame has a column {taken[0]}, as a sample needs. Rename it.")
    tagged = frame[frame[prefix + UNTAGGED].isna()] if prefix + UNTAGGED in frame else frame
    if size < 1 or tagged.empty:
        raise RejoinderError("The sample would be empty. Give tagged rows, and a size from 1.")
    drawn = tagged.sample(min(size, len(tagged)), random_state=np.random.default_rng(seed))
    blind = drawn.loc[:, ~_is_result(frame, prefix)]
    chance = len(drawn) / len(tagged)
    return blind.assign(chance=chance, drawn_from=pool_name(tagged), row_key=row_keys(blind))


def evidence_in(
    frame: pd.DataFrame, measure: str, labels: pd.DataFrame | None, thread: str | None, prefix: str
) -> Evidence:
    """Gathers the model's totals for each thread, and the labels that are of these rows."""
    clusters = thread or prefix + THREAD_KEY
    rows = pd.DataFrame(
        {
            "predicted": _predicted(frame, measure, prefix).to_numpy(),
            "thread_id": _column(frame, clusters).to_numpy(),
        }
    ).dropna(subset="predicted")
    if rows["thread_id"].isna().any():
        raise RejoinderError(f"Some rows have no {clusters}. Fill it in, or leave them out.")
    totals = by_thread(rows["thread_id"], pd.Series(1, rows.index), rows["predicted"])
    if labels is None:
        return Evidence(measure, totals)

    if missing := [name for name in (CHANCE, measure) if name not in labels]:
        raise RejoinderError(
            f"The labels have no column {missing[0]}. Only randomly drawn labels can correct an "
            f"estimate: take the rows from `rejoinder.sample`, and add a column {measure}."
        )
    labels = labels.dropna(how="all")
    sheet = labels.reset_index(drop=True)
    draws = pooled(sheet, _numbers(sheet[CHANCE]))
    labels = with_places(labels.assign(**{_SHEET_ROW: sheet.index}), frame)
    given = draws.iloc[labels[_SHEET_ROW]].set_axis(labels.index)
    given["label"] = _numbers(labels[measure])
    if prefix + LEARNED in frame:
        given["is_learned"] = _numbers(frame[prefix + LEARNED].iloc[labels.index]).to_numpy() == 1
    drawn = given[given[CHANCE] > 0].join(rows, how="inner")
    # Each sample has its own chance, and one that is half done is a smaller one.
    done = drawn["label"].notna().groupby([drawn["pool"], drawn[CHANCE]]).transform("mean")
    # A sample from a part of the frame stands for too few rows, by more than chance explains.
    weights = 1 / drawn[CHANCE][done > 0]
    require_even_cover(drawn[done > 0], len(rows))
    most = weights.sum() + STANDARD_ERRORS * (weights * (weights - 1)).sum() ** 0.5
    labelled = drawn.assign(chance=drawn[CHANCE] * done).dropna()
    return Evidence(measure, totals, labelled, min(most / max(len(rows), 1), 1))


def require_apart(first: pd.DataFrame, second: pd.DataFrame, is_labelled: bool) -> None:
    """Refuses two parts in which one label could find two rows."""
    if is_labelled and first.index.isin(second.index).any():
        raise RejoinderError(
            "The two parts share values of their index, by which labels find their rows. "
            "Take both from one frame, with no row in both."
        )


def _is_result(frame: pd.DataFrame, prefix: str) -> np.typing.NDArray[np.bool_]:
    """Marks the columns of any run of `annotate`, and all others that could be a measure.

    A rater who sees one is swayed by it, and one that is left in place would pass for labels.
    """
    names = list(map(str, frame.columns))
    prefixes = {prefix, *(n.removesuffix(UNTAGGED) for n in names if n.endswith(UNTAGGED))}
    ours = {start + name for start in prefixes for name in ANNOTATIONS}
    return np.array([name in ours or _is_measure(cells) for name, cells in frame.items()], bool)


def _is_measure(column: pd.Series) -> bool:
    filled = column.dropna()
    if _parsed(filled.iloc[:100])[1].any():  # which spares reading all of a column of text
        return False
    numbers, is_wrong = _parsed(filled)
    return bool(numbers.notna().any() and not is_wrong.any())


def _predicted(frame: pd.DataFrame, measure: str, prefix: str) -> pd.Series:
    if measure in (*TAG_NAMES, *(signal.name for signal in SIGNALS)) and _has_tags(frame, prefix):
        tags, wanted = frame[prefix + "tags"], tags_named(measure)
        # A file does not keep no tags apart from no result.
        is_tagged = frame[prefix + UNTAGGED].isna() if prefix + UNTAGGED in frame else tags.notna()
        has_any = tags.fillna("").astype(str).str.contains(rf"\b(?:{'|'.join(wanted)})\b")
        return has_any.astype(float).where(is_tagged.to_numpy())
    if measure in ABUSE_MEASURES and prefix + "abuse_score" in frame:
        is_abusive = _column(frame, prefix + "abuse").isin(ABUSE_MEASURES[measure])
        return is_abusive.astype(float).where(frame[prefix + "abuse_score"].notna().to_numpy())
    return _numbers(_column(frame, prefix + measure if prefix + measure in frame else measure))


def _has_tags(frame: pd.DataFrame, prefix: str) -> bool:
    """Says whether the frame has the model's tags. A forum's table may have `tags` of its own."""
    if prefix + "tags" not in frame:
        return False
    cells = frame[prefix + "tags"].dropna().astype(str).unique()
    return set(re.findall(r"\w+", " ".join(cells))) <= set(TAG_NAMES)


def _numbers(column: pd.Series) -> pd.Series:
    numbers, is_wrong = _parsed(column)
    if is_wrong.any():
        raise RejoinderError(
            f"{column.name} holds {column[is_wrong.to_numpy()].iloc[0]}. "
            "Give yes or no, or a number from 0 to 1: divide a rating by its highest value."
        )
    return numbers


def _parsed(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Reads cells as numbers, and marks those that are neither empty nor from 0 to 1."""
    if not pd.api.types.is_numeric_dtype(column):
        words = column.astype(str).str.strip().str.lower().str.replace(",", ".")
        column = words.map(lambda word: YES_OR_NO.get(word, word or None))
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    return numbers, column.notna() & ~numbers.between(0, 1)


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame:
        raise RejoinderError(
            f"The frame has no column {name}. Give rows from `rejoinder.annotate`, with the same "
            "prefix, or name your own columns as the measure and the thread."
        )
    return frame[name]
