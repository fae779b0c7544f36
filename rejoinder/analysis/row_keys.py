"""How the rows of a labelled sample find their way back to the frame that they were drawn from.

A key holds a row's index and a fingerprint of its text. The first finds the row, whatever has
become of the sample's own index. The second shows if the frame's index is still as it was.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rejoinder.domain.fingerprints import fingerprint
from rejoinder.errors import RejoinderError

ROW_KEY = "row_key"

_KEY = r"(?s)^\s*row (?P<index>.*) (?P<check>[0-9a-f]{8})\s*$"
# A file may spoil the odd text, as when a comment "NA" is read back as a null.
_LEAST_CONFIRMED = 0.9


def row_keys(rows: pd.DataFrame) -> list[str]:
    """Makes each row's key, as text that a spreadsheet leaves alone."""
    checks = _checks(_main_text(rows))
    return [f"row {index} {check}" for index, check in zip(rows.index, checks, strict=True)]


def require_unique_index(frame: pd.DataFrame) -> None:
    if not frame.index.is_unique:
        raise RejoinderError(
            "The frame repeats a value in its index, by which labels find their rows. "
            "Call reset_index(drop=True) on the frame before drawing the sample."
        )


def with_places(labels: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Gives the labels that are of the frame's rows, indexed by each row's place in the frame."""
    require_unique_index(frame)
    labels = labels.reset_index() if labels.index.name == ROW_KEY else labels
    places, checks = _by_key(labels, frame) if ROW_KEY in labels else _by_index(labels, frame)
    is_here = places >= 0
    labels, checks = labels[is_here].set_axis(places[is_here]), checks[is_here]
    # The frame may have gained or renamed columns, so any of them may be the text.
    matches = (_checks(cells) == checks for _, cells in frame.iloc[labels.index].items())
    is_confirmed = max(matches, key=np.count_nonzero)
    if is_confirmed.sum() < _LEAST_CONFIRMED * len(labels):
        raise RejoinderError(
            f"{(~is_confirmed).sum():,} of the labels lead to rows with another text than they "
            "were drawn with. Give the frame with the index and the text that it had at the draw, "
            f"and the labels with the sample's column {ROW_KEY}."
        )
    labels = labels.iloc[np.flatnonzero(is_confirmed)]
    if not labels.index.is_unique:
        raise RejoinderError(
            "The labels have a row more than once. Keep one, with its raters' mean as the label."
        )
    return labels


_Places = tuple[np.typing.NDArray[np.intp], np.typing.NDArray[np.str_]]


def _by_key(labels: pd.DataFrame, frame: pd.DataFrame) -> _Places:
    keys = labels[ROW_KEY].astype(str).str.extract(_KEY)
    if (is_spoilt := keys["check"].isna()).any():
        raise RejoinderError(
            f"{is_spoilt.sum():,} of the labels have an empty or altered {ROW_KEY}. "
            "Keep that column as the sample has it."
        )
    places = {str(index): place for place, index in enumerate(frame.index)}
    found = np.array([places.get(index, -1) for index in keys["index"]], np.intp)
    return found, keys["check"].to_numpy(str)


def _by_index(labels: pd.DataFrame, frame: pd.DataFrame) -> _Places:
    """A sheet without the key will do, if it has kept its index and a text to check that by."""
    checks = _checks(_main_text(labels.loc[:, labels.columns.isin(frame.columns)]))
    if len(checks) > 1 and 2 * np.unique(checks, return_counts=True)[1].max() > len(checks):
        raise RejoinderError(
            f"The labels have no column {ROW_KEY}, by which they find their rows. "
            "Keep it from the sample."
        )
    return frame.index.get_indexer(labels.index), checks


def _main_text(rows: pd.DataFrame) -> list[str]:
    """Gives the column that has the most text, not counting repeats."""
    columns = (_texts(cells) for _, cells in rows.items())
    return max(columns, key=lambda texts: sum(map(len, set(texts))), default=[""] * len(rows))


def _checks(cells: Iterable[object]) -> np.typing.NDArray[np.str_]:
    return np.array([f"{fingerprint(text):08x}" for text in _texts(cells)], str)


def _texts(cells: Iterable[object]) -> list[str]:
    return [cell if isinstance(cell, str) else "" for cell in cells]
