"""Rejoinder shows whether people in a discussion answer each other or talk past each other.

Each function imports its parts when it is called, so that `import rejoinder` is instant.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from rejoinder.errors import RejoinderError

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from os import PathLike

    from altair import LayerChart
    from pandas import DataFrame

    from rejoinder import comparison as comparison
    from rejoinder import convokit as convokit
    from rejoinder import estimates as estimates
    from rejoinder import trends as trends
    from rejoinder.annotation import Model
    from rejoinder.comparison import Comparison
    from rejoinder.estimates import Estimate
    from rejoinder.store.reader import Reader

    __version__: str

__all__ = [
    "RejoinderError",
    "annotate",
    "chart",
    "compare",
    "estimate",
    "methods",
    "open",
    "sample",
]


def annotate(
    frame: DataFrame,
    *,
    submissions: DataFrame | None = None,
    model: Model = None,
    device: str = "cpu",
    prefix: str = "",
    progress: bool | None = None,
    **columns: str,
) -> DataFrame:
    """Returns a copy of the frame, with the model's results as further columns.

    It finds the columns as `rejoinder replay` does, and gives the same results. Name any that it
    misses by their role, as in `text="raw"` or `parent="answers"`. A text column alone is enough.
    Responsiveness needs the parent too, as a row of the frame or in a column `parent_text`, and
    stance needs the thread's title. A row that gets no tags stays, and `untagged_because` says why.

    `submissions` has the threads' opening posts, where those are a table of their own. `model` is a
    folder from `adapt` or `train`. `prefix` starts each new column's name. Progress shows in a
    notebook or a terminal, unless `progress` says otherwise. Nothing is written to disk.
    """
    from rejoinder.annotation import annotate_frame, load_tagger

    return annotate_frame(
        frame, submissions, columns, lambda: load_tagger(model, device), prefix, progress
    )


def sample(frame: DataFrame, size: int, *, seed: int | None = None, prefix: str = "") -> DataFrame:
    """Draws annotated rows at random for people to label, and hides the model's results.

    It also hides any column of your own that could be a measure: one of yes and no, or of numbers
    from 0 to 1. The rows keep their index, and gain `chance`, the probability of being drawn,
    `drawn_from`, and `row_key`, by which they find the frame's rows again. Keep these. Add a column
    that is named after the measure, with yes or no or a number from 0 to 1, and give the rows to
    `estimate` or `compare`. Fill it in from the top, and keep the rows that stay empty. Join only
    samples of the same rows, or of parts that share none, since not every overlap can be noticed.
    """
    from rejoinder.frames import draw_sample

    return draw_sample(frame, size, seed, prefix)


def estimate(
    frame: DataFrame,
    measure: str,
    labels: DataFrame | None = None,
    *,
    thread: str | None = None,
    prefix: str = "",
) -> Estimate:
    """Estimates a share or a mean over annotated rows, with a 95% interval clustered by thread.

    `measure` is a tag, a signal such as "hostile", "abuse", "responsiveness", or any column of
    your own from 0 to 1. With `labels` from `sample`, the value and the interval allow for the
    model's errors. Without, the result says that it is uncorrected. `thread` names the column to
    cluster by, where that is not `thread_key`.
    """
    from rejoinder.estimates import estimate_from
    from rejoinder.frames import evidence_in

    return estimate_from(evidence_in(frame, measure, labels, thread, prefix))


def compare(
    first: DataFrame,
    second: DataFrame,
    measure: str,
    labels: DataFrame | None = None,
    *,
    thread: str | None = None,
    prefix: str = "",
) -> Comparison:
    """Estimates the second less the first, for two parts of one annotated frame.

    The other arguments are those of `estimate`. Each part is corrected by its own rows of `labels`,
    since the model may err differently on the two.
    """
    from rejoinder.comparison import compare_evidence
    from rejoinder.frames import evidence_in, require_apart

    require_apart(first, second, is_labelled=labels is not None)
    return compare_evidence(
        *(evidence_in(side, measure, labels, thread, prefix) for side in (first, second))
    )


def chart(
    result: DataFrame
    | Estimate
    | Comparison
    | Sequence[Comparison]
    | Mapping[str, DataFrame]
    | Mapping[str, Estimate],
    *,
    title: str | None = None,
) -> LayerChart:
    """Draws a trend, an estimate or a comparison with its intervals, as an Altair chart.

    For several at once, give a list of comparisons, or a dict of trends or of estimates by name.
    The subtitle says whether the values are corrected. `.save("figure.html")` writes the chart.
    """
    from rejoinder.charts import draw

    return draw(result, title)


def methods(model: Model = None) -> str:
    """Writes a paper's paragraph on the model: its version, its accuracy and its references."""
    from rejoinder.annotation import load_tagger
    from rejoinder.citation import methods_paragraph

    tagger = load_tagger(model, "cpu")
    return methods_paragraph(tagger.version, tagger.card)


def open(db: str | PathLike[str]) -> Reader:
    """Opens a store for reading, given a file path or a SQLAlchemy URL."""
    from rejoinder.store.reader import Reader

    return Reader(db)


if not TYPE_CHECKING:  # which would then let any name pass

    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("rejoinder")
        if name in ("comparison", "convokit", "estimates", "trends"):
            return import_module(f"rejoinder.{name}")
        raise AttributeError(f"module 'rejoinder' has no attribute {name!r}")
