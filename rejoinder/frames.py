"""Samples and estimates on the rows that `annotate` gives, with no store."""

import numpy as np
import pandas as pd

from rejoinder.analysis.evidence import Evidence, by_thread
from rejoinder.domain.scores import Factors
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.search import ABUSE_MEASURES, tags_named

THREAD_KEY = "thread_key"
UNTAGGED = "untagged_because"
CHANCE = "chance"

# What `annotate` adds, with each column's type.
ANNOTATIONS = {
    "tags": "str",
    **dict.fromkeys(("responsiveness", *Factors._fields), "float64"),
    "abuse": "str",
    "abuse_score": "float64",
    **dict.fromkeys(("stance", "premise"), "str"),
    "risk": "float64",
    **dict.fromkeys(TAG_NAMES, "float64"),
    **dict.fromkeys((UNTAGGED, THREAD_KEY, "model_version"), "str"),
}

_STANDARD_ERRORS = 3
_FEWEST_TO_TELL = 5
_YES_OR_NO = {"yes": 1, "true": 1, "no": 0, "false": 0, "": None}


def draw_sample(frame: pd.DataFrame, size: int, seed: int | None, prefix: str) -> pd.DataFrame:
    _require_unique_index(frame, "The frame")
    if CHANCE in frame:
        raise RejoinderError(f"The frame has a column {CHANCE}, as a sample needs. Rename it.")
    tagged = frame[frame[prefix + UNTAGGED].isna()] if prefix + UNTAGGED in frame else frame
    if size < 1 or tagged.empty:
        raise RejoinderError("The sample would be empty. Give tagged rows, and a size from 1.")
    drawn = tagged.sample(min(size, len(tagged)), random_state=np.random.default_rng(seed))
    blind = drawn.drop(columns=[prefix + name for name in ANNOTATIONS], errors="ignore")
    return blind.assign(**{CHANCE: len(drawn) / len(tagged)})


def evidence_in(
    frame: pd.DataFrame, measure: str, labels: pd.DataFrame | None, thread: str | None, prefix: str
) -> Evidence:
    predicted = _predicted(frame, measure, prefix)
    threads = _column(frame, thread or prefix + THREAD_KEY)[predicted.notna().to_numpy()]
    predicted = predicted.dropna()
    if threads.isna().any():
        raise RejoinderError(f"Some rows have no {threads.name}. Fill it in, or leave them out.")
    totals = by_thread(threads, pd.Series(1, threads.index), predicted)
    if labels is None:
        return Evidence(measure, totals)

    _require_unique_index(frame, "The frame")
    _require_unique_index(labels, "The sample")
    if missing := [name for name in (CHANCE, measure) if name not in labels]:
        raise RejoinderError(
            f"The labels have no column {missing[0]}. Only randomly drawn labels can correct an "
            f"estimate: take the rows from `rejoinder.sample`, and add a column {measure}."
        )
    # A sample's rows come in random order, so rows that count up from 0 have lost their index.
    if _FEWEST_TO_TELL <= len(labels) < len(predicted) and labels.index.equals(
        pd.RangeIndex(len(labels))
    ):
        raise RejoinderError(
            "The labels have lost the index by which they find their rows. "
            "Save the sample with its index, and read it back with index_col=0."
        )
    given = pd.DataFrame({"label": _numbers(labels[measure]), CHANCE: _numbers(labels[CHANCE])})
    rows = pd.DataFrame({"thread_id": threads, "predicted": predicted})
    drawn = given[given[CHANCE] > 0].join(rows, how="inner")
    # A sample from a part of the frame stands for too few rows, by more than chance explains.
    weights = 1 / drawn[CHANCE]
    most = weights.sum() + _STANDARD_ERRORS * (weights * (weights - 1)).sum() ** 0.5
    return Evidence(measure, totals, drawn.dropna(), min(most / max(len(rows), 1), 1))


def require_apart(first: pd.DataFrame, second: pd.DataFrame, is_labelled: bool) -> None:
    if is_labelled and first.index.isin(second.index).any():
        raise RejoinderError(
            "The two parts share values of their index, by which labels find their rows. "
            "Take both from one frame, with no row in both."
        )


def _predicted(frame: pd.DataFrame, measure: str, prefix: str) -> pd.Series:
    if measure in (*TAG_NAMES, *(signal.name for signal in SIGNALS)) and prefix + "tags" in frame:
        tags, wanted = frame[prefix + "tags"], tags_named(measure)
        # A file does not keep no tags apart from no result.
        is_tagged = frame[prefix + UNTAGGED].isna() if prefix + UNTAGGED in frame else tags.notna()
        has_any = tags.fillna("").astype(str).str.contains(rf"\b(?:{'|'.join(wanted)})\b")
        return has_any.astype(float).where(is_tagged.to_numpy())
    if measure in ABUSE_MEASURES and prefix + "abuse_score" in frame:
        is_abusive = _column(frame, prefix + "abuse").isin(ABUSE_MEASURES[measure])
        return is_abusive.astype(float).where(frame[prefix + "abuse_score"].notna().to_numpy())
    return _numbers(_column(frame, prefix + measure if prefix + measure in frame else measure))


def _numbers(column: pd.Series) -> pd.Series:
    spelled = column.map(
        lambda x: _YES_OR_NO.get(x.strip().lower(), x) if isinstance(x, str) else x
    )
    numbers = pd.to_numeric(spelled, errors="coerce").astype(float)
    if (is_wrong := spelled.notna() & ~numbers.between(0, 1)).any():
        raise RejoinderError(
            f"{column.name} holds {column[is_wrong.to_numpy()].iloc[0]}. "
            "Give yes or no, or a number from 0 to 1: divide a rating by its highest value."
        )
    return numbers


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame:
        raise RejoinderError(
            f"The frame has no column {name}. Give rows from `rejoinder.annotate`, with the same "
            "prefix, or name your own columns as the measure and the thread."
        )
    return frame[name]


def _require_unique_index(frame: pd.DataFrame, subject: str) -> None:
    if not frame.index.is_unique:
        raise RejoinderError(
            f"{subject} repeats a value in its index, by which labels find their rows. "
            "Call reset_index(drop=True) on the frame before drawing the sample."
        )
